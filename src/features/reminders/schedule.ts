// From the schedule that the model asks for to a recurrence and a first run, or a sentence on what is wrong with it.
import * as v from "valibot";
import { DAY, MINUTE } from "../../base/clock.ts";
import { invalid, messageOf } from "../../base/errors.ts";
import { described, whole } from "../../base/fields.ts";
import { formatLocal, isCalendarDate, stamp, wallClock, wallClockInstant } from "../../base/time.ts";
import { intervalOf, nextRun, Recurrence, WEEKDAYS } from "./recurrence.ts";

const MAX_DAYS_AHEAD = 366;
/** `at` and `in_minutes` agree if they are this close. The model counts from a time that is rounded and slightly old. */
const SAME_MOMENT_MS = 2 * MINUTE;
const CLOCK = /^([01]\d|2[0-3]):[0-5]\d$/;
const ClockTime = v.pipe(
  v.string(),
  v.check((text) => CLOCK.test(text), "must be 24-hour HH:MM, such as 09:00"),
);

/** The fields that each kind of schedule takes. */
const TAKES = {
  once: ["at", "in_minutes"],
  daily: ["time"],
  weekly: ["time", "weekdays"],
  monthly: ["time", "day"],
  yearly: ["time", "month", "day"],
  every: ["every", "at", "in_minutes"],
  cron: ["cron"],
} as const;

export const Schedule = v.object({
  repeat: v.nullish(v.picklist(["once", "daily", "weekly", "monthly", "yearly", "every", "cron"])),
  at: v.nullish(described(v.string(), "Once: local YYYY-MM-DDTHH:MM")),
  in_minutes: v.nullish(whole(1, MAX_DAYS_AHEAD * 24 * 60)),
  time: v.nullish(described(ClockTime, "For a repeat: 24-hour HH:MM")),
  weekdays: v.nullish(described(v.array(v.string()), "For weekly: mon..sun")),
  day: v.nullish(whole(1, 31)),
  month: v.nullish(whole(1, 12)),
  every: v.nullish(described(v.string(), "N minutes|hours|days|weeks")),
  cron: v.nullish(v.pipe(v.string(), v.maxBytes(200, "must be at most 200 bytes"))),
});
export type Schedule = v.InferOutput<typeof Schedule>;

export const Plan = v.object({ recurrence: v.nullable(Recurrence), first: v.number() });
export type Plan = v.InferOutput<typeof Plan>;

/** Without the fields that are null or undefined. */
export function given(schedule: Schedule): Schedule {
  return Object.fromEntries(Object.entries(schedule).filter(([, value]) => value !== null && value !== undefined));
}

/** A change of some fields keeps the rest, so that a new `time` leaves the weekdays alone. */
export function amended(current: Recurrence | null, change: Schedule, now: number, zone: string): Schedule {
  const asked: Schedule =
    current && "from" in current ? { ...current, repeat: "every", every: intervalOf(current) } : { ...current };
  const repeat = change.repeat ?? impliedRepeat(change) ?? asked.repeat ?? "once";
  const takes: readonly string[] = TAKES[repeat];
  const kept: Schedule = Object.fromEntries(Object.entries(asked).filter(([field]) => takes.includes(field)));
  const merged = { ...kept, ...change, repeat };
  // An interval in days takes its time of day from its first run.
  const { time, ...interval } = merged;
  const keepsDay = current && "time" in current && /day|week/i.test(merged.every ?? "");
  const next =
    keepsDay && !change.at && !change.in_minutes && nextRun({ ...current, time: time ?? current.time }, now, zone);
  return next ? { ...interval, at: formatLocal(next, zone, "yyyy-MM-dd'T'HH:mm") } : merged;
}

function impliedRepeat({ every, cron }: Schedule): "every" | "cron" | undefined {
  if (cron) return "cron";
  return every ? "every" : undefined;
}

/** An offset is taken only if it is the zone's own. With another, the model may have meant either clock. */
function localTime(at: string, zone: string): { instant: number; time: string } {
  const [, date = "", time = "", offset] = /^(.{10})[T ](.{5})(?::00(?:\.0+)?)?(Z|[+-]\d\d:\d\d)?$/.exec(at) ?? [];
  const instant = isCalendarDate(date) && CLOCK.test(time) ? wallClockInstant(date, time, zone) : undefined;
  if (instant === undefined || (offset && Date.parse(`${date}T${time}${offset}`) !== instant))
    throw invalid("at must be a real local date and time, written YYYY-MM-DDTHH:MM with no offset");
  return { instant, time };
}

function instantOf(at: string, now: number, zone: string): number {
  const { instant, time } = localTime(at, zone);
  if (instant <= now) throw invalid(`${at} has passed: it is now ${stamp(now, zone)}. Give a time in the future`);
  if (wallClock(instant, zone).time !== time)
    throw invalid(`${at} does not exist in ${zone}, because the clocks skip it; ask the user for another time`);
  return instant;
}

function startOf({ at, in_minutes }: Schedule, now: number, zone: string): number | undefined {
  const counted = in_minutes ? now + in_minutes * MINUTE : undefined;
  if (!at) return counted;
  const named = instantOf(at, now, zone);
  if (counted && Math.abs(named - counted) > SAME_MOMENT_MS)
    throw invalid(
      `at and in_minutes disagree: ${in_minutes} minutes from now is ${stamp(counted, zone)}. Give only one`,
    );
  return counted ?? named;
}

/** Without a start, the first run is one interval from now. */
function intervalRule(every: string, start: number | undefined, now: number, zone: string): Recurrence {
  const [, digits = "1", unit] =
    /^(?:(\d{1,7}) *)?(min|minute|hour|day|week)s?$/.exec(every.trim().toLowerCase()) ?? [];
  const amount = Number(digits);
  const minutes = amount * (unit === "hour" ? 60 : 1);
  const days = amount * (unit === "week" ? 7 : 1);
  const isByDay = unit === "day" || unit === "week";
  if (!unit || amount < 1 || (isByDay ? days : minutes / 24 / 60) > MAX_DAYS_AHEAD)
    throw invalid('every must be a whole number of minutes, hours, days or weeks, up to a year, such as "2 hours"');
  if (!isByDay) return { repeat: "minutes", minutes, from: start ?? now + minutes * MINUTE };
  const { day, time } = wallClock(start ?? now, zone);
  return { repeat: "days", days, time, from: day.add({ days: start ? 0 : days }).toString() };
}

function weekdaysNamed(names: readonly string[]): Array<(typeof WEEKDAYS)[number]> {
  const known = /^(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?$/i;
  if (!names.every((name) => known.test(name))) throw invalid(`each of weekdays must be one of ${WEEKDAYS.join(", ")}`);
  return WEEKDAYS.filter((day) => names.some((name) => name.toLowerCase().startsWith(day)));
}

function cronRule(text: string): Recurrence {
  const cron = text.trim().replace(/\s+/g, " ");
  try {
    Bun.cron.parse(cron);
  } catch (error) {
    throw invalid(`cron must be five fields, such as "15 8 * * 1-5" (${messageOf(error)})`);
  }
  return { repeat: "cron", cron };
}

function ruleOf(schedule: Schedule, start: number | undefined, now: number, zone: string): Recurrence | null {
  const repeat = schedule.repeat ?? "once";
  const need = <Field extends keyof Schedule>(field: Field): NonNullable<Schedule[Field]> => {
    const value = schedule[field];
    if (value === null || value === undefined) throw invalid(`repeat "${repeat}" needs ${field}`);
    return value;
  };
  switch (repeat) {
    case "once":
      if (!start) throw invalid("say when: give at, in_minutes or a repeat");
      return null;
    case "daily":
      return { repeat, time: need("time") };
    case "weekly":
      return { repeat, time: need("time"), weekdays: weekdaysNamed(need("weekdays")) };
    case "monthly":
      return { repeat, time: need("time"), day: need("day") };
    case "yearly": {
      const [month, day] = [need("month"), need("day")];
      const inLeapYear = `2000-${[month, day].map((part) => String(part).padStart(2, "0")).join("-")}`;
      if (!isCalendarDate(inLeapYear))
        throw invalid(`month ${month} has no day ${day}; ask the user which day they mean`);
      return { repeat, time: need("time"), month, day };
    }
    case "every":
      return intervalRule(need("every"), start, now, zone);
    case "cron":
      return cronRule(need("cron"));
  }
}

/** The time, weekday, day and month of an instant, as the fields of a schedule. */
function fieldsOf(moment: number, zone: string): Pick<Schedule, "time" | "weekdays" | "day" | "month"> {
  const { day, time } = wallClock(moment, zone);
  return { time, weekdays: [formatLocal(moment, zone, "EEE").toLowerCase()], day: day.day, month: day.month };
}

/** The fields that only repeat what the plan already says. They are ignored, not refused, if this kind of schedule does not take them. */
function agreeing(schedule: Schedule, { recurrence, first }: Plan, now: number, zone: string): string[] {
  const { at, in_minutes = 0, time, weekdays, day, month, every } = schedule;
  const [actual, from] = [fieldsOf(first, zone), at ? localTime(at, zone) : undefined];
  const period = { daily: /^(daily|(1 )?days?)$/i, weekly: /^(weekly|(1 )?weeks?)$/i }[String(recurrence?.repeat)];
  const days = weekdaysNamed(weekdays ?? []);
  const checks = {
    // `at` may name an earlier day, if its time of day is the same: the repeat then starts at its first run after that.
    at: from && from.instant <= first && from.time === actual.time,
    in_minutes: Math.abs(now + Number(in_minutes) * MINUTE - first) <= SAME_MOMENT_MS,
    time: time === actual.time,
    // Without an explicit `repeat`, a weekday could mean "every week", so it never counts as agreeing.
    weekdays:
      (schedule.repeat === "once" && Bun.deepEquals(days, actual.weekdays)) ||
      (schedule.repeat === "daily" && days.length === WEEKDAYS.length),
    day: !recurrence && day === actual.day,
    month: !recurrence && month === actual.month,
    every: period?.test(every ?? ""),
  };
  return Object.entries(checks).flatMap(([field, agrees]) => (agrees ? field : []));
}

export function plan(asked: Schedule, now: number, zone: string): Plan {
  const schedule = given(asked);
  const repeat = schedule.repeat ?? impliedRepeat(schedule) ?? "once";
  const takes: readonly string[] = TAKES[repeat];
  const refuseAllBut = (harmless: readonly string[]): void => {
    const stray = Object.keys(schedule).filter((field) => !["repeat", ...takes, ...harmless].includes(field));
    if (stray.length === 0) return;
    throw invalid(`repeat "${repeat}" takes only ${takes.join(", ")}; leave out ${stray.join(", ")}, or change repeat`);
  };
  const start = takes.includes("at") ? startOf(schedule, now, zone) : undefined;
  if (repeat === "once" && !start) refuseAllBut([]);
  const implied = schedule.at ? fieldsOf(localTime(schedule.at, zone).instant, zone) : {};
  const recurrence = ruleOf({ ...implied, ...schedule, repeat }, start, now, zone);
  const first = recurrence ? nextRun(recurrence, now, zone) : start;
  if (!first) throw invalid("that schedule never fires; check its day and month");
  refuseAllBut(agreeing(schedule, { recurrence, first }, now, zone));
  if (first > now + MAX_DAYS_AHEAD * DAY) throw invalid(`the first run must be within ${MAX_DAYS_AHEAD} days`);
  return { recurrence, first };
}
