import { invalid } from "../../../base/errors.ts";
import { addDays, wallClockInstant } from "../../../base/time.ts";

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
  return {
    from: start_date ? wallClockInstant(start_date, "00:00", zone) : Number.MIN_SAFE_INTEGER,
    until: end_date ? wallClockInstant(addDays(end_date, 1), "00:00", zone) : Number.MAX_SAFE_INTEGER,
  };
}
