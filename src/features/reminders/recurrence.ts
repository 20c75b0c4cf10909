// When a repeating reminder runs next. Pure: the instant and the zone are arguments, and the host's zone plays no part.
import * as v from "valibot";
import { MINUTE } from "../../base/clock.ts";
import { count } from "../../base/text.ts";
import { wallClock, wallClockInstant } from "../../base/time.ts";

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

const time = v.string();

/** The stored format. */
export const Recurrence = v.variant("repeat", [
  v.object({ repeat: v.literal("daily"), time }),
  v.object({ repeat: v.literal("weekly"), time, weekdays: v.array(v.picklist(WEEKDAYS)) }),
  v.object({ repeat: v.literal("monthly"), time, day: v.number() }),
  v.object({ repeat: v.literal("yearly"), time, month: v.number(), day: v.number() }),
  /** Counts calendar days from a date, so it keeps its place on the wall clock. */
  v.object({ repeat: v.literal("days"), time, days: v.number(), from: v.string() }),
  /** Counts elapsed time from an instant, whatever the clocks do. */
  v.object({ repeat: v.literal("minutes"), minutes: v.number(), from: v.number() }),
  v.object({ repeat: v.literal("cron"), cron: v.string() }),
]);
export type Recurrence = v.InferOutput<typeof Recurrence>;
type ByCalendar = Extract<Recurrence, { time: string }>;

function fallsOn(rule: ByCalendar, date: Temporal.PlainDate): boolean {
  switch (rule.repeat) {
    case "daily":
      return true;
    case "weekly":
      return rule.weekdays.some((name) => WEEKDAYS.indexOf(name) + 1 === date.dayOfWeek);
    case "monthly":
      return date.day === Math.min(rule.day, date.daysInMonth);
    case "yearly":
      return date.month === rule.month && date.day === Math.min(rule.day, date.daysInMonth);
    case "days": {
      const { days } = date.since(rule.from);
      return days >= 0 && days % rule.days === 0;
    }
  }
}

/** No rule that can be created has a longer wait, so the search always ends. */
const LONGEST_WAIT_DAYS = 370;

/** The first run strictly after an instant, or null if there is none. */
export function nextRun(rule: Recurrence, after: number, zone: string): number | null {
  if (rule.repeat === "cron") return Bun.cron.parse(rule.cron, after, { tz: zone })?.getTime() ?? null;
  if (rule.repeat === "minutes") {
    const step = rule.minutes * MINUTE;
    return rule.from + Math.max(0, Math.floor((after - rule.from) / step) + 1) * step;
  }
  const today = wallClock(after, zone).day;
  // Start from yesterday: if the clocks skipped its time just before midnight, its run falls today.
  for (let days = -1; days <= LONGEST_WAIT_DAYS; days++) {
    const date = today.add({ days });
    const at = fallsOn(rule, date) ? wallClockInstant(date, rule.time, zone) : after;
    if (at > after) return at;
  }
  return null;
}

function span(amount: number, unit: string): string {
  return amount === 1 ? unit : count(amount, unit);
}

/** Such as "90 minutes" or "week". */
export function intervalOf(rule: Extract<Recurrence, { from: unknown }>): string {
  if (rule.repeat === "days") return rule.days % 7 === 0 ? span(rule.days / 7, "week") : span(rule.days, "day");
  return rule.minutes % 60 === 0 ? span(rule.minutes / 60, "hour") : span(rule.minutes, "minute");
}

export function inWords(rule: Recurrence | null): string {
  switch (rule?.repeat) {
    case undefined:
      return "once";
    case "daily":
      return `daily at ${rule.time}`;
    case "weekly":
      return `weekly on ${rule.weekdays.join(", ")} at ${rule.time}`;
    case "monthly":
      return `monthly on day ${rule.day}${rule.day > 28 ? " (or the last day)" : ""} at ${rule.time}`;
    case "yearly":
      return `yearly on ${rule.day} ${MONTHS[rule.month - 1]} at ${rule.time}`;
    case "days":
      return `every ${intervalOf(rule)} at ${rule.time}`;
    case "minutes":
      return `every ${intervalOf(rule)}`;
    case "cron":
      return `cron ${rule.cron}`;
  }
}
