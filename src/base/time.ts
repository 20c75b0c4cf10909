// Temporal resolves wall-clock times and date-fns-tz formats them. The latter is only right
// around daylight saving when the process itself is in UTC, which `loadConfig` sees to.
import { formatInTimeZone } from "date-fns-tz/formatInTimeZone";
import { MINUTE } from "./clock.ts";

export function formatLocal(at: number, zone: string, pattern: string): string {
  return formatInTimeZone(at, zone, pattern);
}

export function localDate(at: number, zone: string): string {
  return formatLocal(at, zone, "yyyy-MM-dd");
}

let lastStamp = { minute: 0, zone: "", text: "" };

/** The time as the model reads it beside each user message. Formatting is slow, so the last one is kept. */
export function stamp(at: number, zone: string): string {
  const minute = Math.floor(at / MINUTE);
  if (lastStamp.minute !== minute || lastStamp.zone !== zone) {
    lastStamp = { minute, zone, text: `${formatLocal(at, zone, "EEE yyyy-MM-dd HH:mm")} ${zone}` };
  }
  return lastStamp.text;
}

export function isCalendarDate(text: string): boolean {
  if (!/^(?!0000)\d{4}-\d{2}-\d{2}$/.test(text)) return false;
  try {
    Temporal.PlainDate.from(text);
    return true;
  } catch {
    return false;
  }
}

/** The zone database's spelling of a place's zone. Offsets and abbreviations get daylight saving wrong, so they have none. */
export function zoneNamed(name: string): string | undefined {
  if (!/^(utc|(?!etc\/gmt[+-])[a-z]+(\/[\w+-]+)+)$/i.test(name)) return undefined;
  try {
    return Temporal.Instant.fromEpochMilliseconds(0).toZonedDateTimeISO(name).timeZoneId;
  } catch {
    return undefined;
  }
}

/** A date so many days later, or earlier. */
export function addDays(date: string, days: number): string {
  return Temporal.PlainDate.from(date).add({ days }).toString();
}

/** What the calendar and the clock on the wall say at an instant: the day, and `HH:MM`. */
export function wallClock(at: number, zone: string): { day: Temporal.PlainDate; time: string } {
  const local = Temporal.Instant.fromEpochMilliseconds(at).toZonedDateTimeISO(zone);
  return { day: local.toPlainDate(), time: local.toPlainTime().toString({ smallestUnit: "minute" }) };
}

/** When the wall clock shows `HH:MM` on a day. A skipped time moves on by the gap; of a repeated one, the first counts. */
export function wallClockInstant(day: Temporal.PlainDate | string, time: string, zone: string): number {
  return Temporal.PlainDate.from(day).toZonedDateTime({ timeZone: zone, plainTime: time }).epochMilliseconds;
}
