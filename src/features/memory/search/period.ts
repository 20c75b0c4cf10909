import { invalid } from "../../../base/errors.ts";

/** Unix milliseconds, the end left out. */
export interface Period {
  from: number;
  until: number;
}

/** Days on the user's calendar, both included. */
export interface Days {
  start_date?: string | null;
  end_date?: string | null;
}

export function periodOf({ start_date, end_date }: Days, zone: string): Period {
  if (start_date && end_date && start_date > end_date) throw invalid("the range ends before it starts");
  const midnight = (day: string, days: number): number =>
    Temporal.PlainDate.from(day).add({ days }).toZonedDateTime(zone).epochMilliseconds;
  return {
    from: start_date ? midnight(start_date, 0) : Number.MIN_SAFE_INTEGER,
    until: end_date ? midnight(end_date, 1) : Number.MAX_SAFE_INTEGER,
  };
}
