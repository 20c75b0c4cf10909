import { afterAll, describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { AthenaError } from "../../src/base/errors.ts";
import { snoozeMs } from "../../src/features/reminders/command.ts";
import { inWords, nextRun } from "../../src/features/reminders/recurrence.ts";
import { amended, plan } from "../../src/features/reminders/schedule.ts";

const SEEDED = { seed: 5, numRuns: 200 };
const [PARIS, NEW_YORK] = ["Europe/Paris", "America/New_York"];

const local = (at, zone) =>
  Temporal.Instant.fromEpochMilliseconds(at)
    .toZonedDateTimeISO(zone)
    .toString({ smallestUnit: "minute", timeZoneName: "never" });

function runs(schedule, from, zone, count) {
  const { recurrence, first } = plan(schedule, Date.parse(from), zone);
  const found = [first];
  while (found.length < count) found.push(nextRun(recurrence, found.at(-1), zone));
  return found.map((at) => local(at, zone));
}

const weekdays = ["mon", "tue", "wed", "thu", "fri"];
const CASES = [
  [
    "weekdays, set on the Friday before the clocks change",
    { repeat: "weekly", weekdays, time: "08:15" },
    "2027-03-26T12:00Z",
    PARIS,
    ["2027-03-29T08:15+02:00", "2027-03-30T08:15+02:00"],
  ],
  ["the same as cron", { cron: "15 8 * * 1-5" }, "2027-03-26T12:00Z", PARIS, ["2027-03-29T08:15+02:00"]],
  ...[{ repeat: "daily", time: "02:30" }, { cron: "30 2 * * *" }].flatMap((schedule) => [
    [
      `${JSON.stringify(schedule)} across a gap`,
      schedule,
      "2027-03-26T12:00Z",
      PARIS,
      ["2027-03-27T02:30+01:00", "2027-03-28T03:30+02:00", "2027-03-29T02:30+02:00"],
    ],
    [
      `${JSON.stringify(schedule)} across an overlap`,
      schedule,
      "2027-10-30T12:00Z",
      PARIS,
      ["2027-10-31T02:30+02:00", "2027-11-01T02:30+01:00"],
    ],
  ]),
  [
    "a gap that pushes a run past midnight",
    { repeat: "daily", time: "23:30" },
    "2027-03-28T01:10Z",
    "America/Nuuk",
    ["2027-03-28T00:30-01:00", "2027-03-28T23:30-01:00"],
  ],
  [
    "a half-hour gap",
    { repeat: "daily", time: "02:15" },
    "2027-10-02T00:00Z",
    "Australia/Lord_Howe",
    ["2027-10-03T02:45+11:00", "2027-10-04T02:15+11:00"],
  ],
  [
    "monthly on the 31st",
    { repeat: "monthly", day: 31, time: "09:00" },
    "2028-01-31T09:00Z",
    "UTC",
    ["2028-02-29T09:00+00:00", "2028-03-31T09:00+00:00", "2028-04-30T09:00+00:00"],
  ],
  [
    "yearly on 29 February",
    { repeat: "yearly", month: 2, day: 29, time: "09:00" },
    "2027-01-01T00:00Z",
    "UTC",
    ["2027-02-28T09:00+00:00", "2028-02-29T09:00+00:00", "2029-02-28T09:00+00:00"],
  ],
  [
    "hours count elapsed time",
    { every: "1 hour" },
    "2027-11-07T04:30Z",
    NEW_YORK,
    ["2027-11-07T01:30-04:00", "2027-11-07T01:30-05:00", "2027-11-07T02:30-05:00"],
  ],
  [
    "days keep the wall clock",
    { every: "2 days", at: "2027-03-13T09:00" },
    "2027-03-01T00:00Z",
    NEW_YORK,
    ["2027-03-13T09:00-05:00", "2027-03-15T09:00-04:00"],
  ],
  [
    "weeks start one interval from now",
    { every: "2 weeks" },
    "2027-03-10T14:00Z",
    NEW_YORK,
    ["2027-03-24T09:00-04:00", "2027-04-07T09:00-04:00"],
  ],
  [
    "a one-off in an overlap takes the first",
    { at: "2027-11-07T01:30" },
    "2027-11-01T00:00Z",
    NEW_YORK,
    ["2027-11-07T01:30-04:00"],
  ],
];

afterAll(() => void (process.env.TZ = "UTC"));

describe.each(["UTC", NEW_YORK, "Asia/Kolkata", "Pacific/Auckland"])("on a host in %s", (host) => {
  test.each(CASES)("%s", (_name, schedule, from, zone, expected) => {
    process.env.TZ = host;
    expect(Temporal.Now.timeZoneId()).toBe(host);
    expect(runs(schedule, from, zone, expected.length)).toEqual(expected);
  });

  test("a one-off in the host's own gap is an ordinary time elsewhere", () => {
    process.env.TZ = host;
    expect(runs({ at: "2027-03-14T02:30" }, "2027-03-01T00:00Z", "Asia/Kolkata", 1)).toEqual([
      "2027-03-14T02:30+05:30",
    ]);
  });
});

const NOW = Date.parse("2027-03-10T09:00Z");

test.each([
  [{}, "say when"],
  [{ at: "2027-02-31T09:00" }, "a real local date"],
  [{ at: "2027-04-01T09:00Z" }, "no offset"],
  [{ at: "2027-04-01T24:00" }, "a real local date"],
  [{ at: "2027-03-10T10:00" }, "has passed: it is now Wed 2027-03-10 10:00 Europe/Paris"],
  [{ at: "2027-03-28T02:30" }, "the clocks skip it"],
  [{ at: "2028-03-11T09:00" }, "within 366 days"],
  [{ at: "2027-04-01T09:00", in_minutes: 5 }, "disagree"],
  [{ time: "09:00" }, "leave out time, or change repeat"],
  [{ repeat: "daily" }, "needs time"],
  [{ repeat: "daily", time: "09:00", weekdays: ["mon"] }, "leave out weekdays"],
  [{ repeat: "weekly", time: "09:00" }, "needs weekdays"],
  [{ repeat: "weekly", time: "09:00", weekdays: ["month"] }, "one of mon, tue"],
  [{ repeat: "yearly", time: "09:00", month: 2, day: 31 }, "month 2 has no day 31"],
  [{ every: "0 minutes" }, "a whole number of"],
  [{ every: "1.5 hours" }, "a whole number of"],
  [{ every: "53 weeks" }, "up to a year"],
  [{ cron: "0 0 31 2 *" }, "never fires"],
  [{ cron: "0 0 9 * * *" }, "five fields"],
])("%j is refused", (schedule, sentence) => {
  expect(() => plan(schedule, NOW, PARIS)).toThrow(sentence);
});

test("weekdays may be written in full and in any case, and come back once each from Monday", () => {
  const { recurrence } = plan({ repeat: "weekly", time: "18:30", weekdays: ["Thursday", "MON", "thu"] }, NOW, PARIS);
  expect(inWords(recurrence)).toBe("weekly on mon, thu at 18:30");
});

test.each([
  [{ repeat: "weekly", time: "09:00", weekdays: ["mon"] }, { time: "10:00" }, "weekly on mon at 10:00"],
  [{ repeat: "weekly", time: "09:00", weekdays: ["mon"] }, { repeat: "daily", time: "10:00" }, "daily at 10:00"],
  [{ repeat: "daily", time: "09:00" }, { every: "90 minutes" }, "every 90 minutes"],
  [{ every: "2 weeks" }, { at: "2027-03-12T07:00" }, "every 2 weeks at 07:00"],
  [{ every: "60 minutes" }, { in_minutes: 5 }, "every hour"],
  [{ in_minutes: 5 }, { at: "2027-03-12T07:00" }, "once"],
])("%j changed by %j", (before, change, words) => {
  expect(inWords(plan(amended(plan(before, NOW, PARIS).recurrence, change, NOW, PARIS), NOW, PARIS).recurrence)).toBe(
    words,
  );
});

test("a bare date never turns a repeat into a one-off", () => {
  expect(() =>
    plan(amended({ repeat: "daily", time: "09:00" }, { at: "2027-04-01T09:00" }, NOW, PARIS), NOW, PARIS),
  ).toThrow("change repeat");
});

const zones = fc.constantFrom(...Intl.supportedValuesOf("timeZone"));
const instants = fc.integer({ min: 0, max: 3 * 365 * 24 * 60 }).map((minutes) => NOW + minutes * 60_000);

test("a daily rule agrees with cron, and runs once between any two of its runs", () => {
  const clockTimes = fc.tuple(fc.integer({ min: 4, max: 21 }), fc.integer({ min: 0, max: 59 }));
  return fc.assert(
    fc.property(zones, instants, clockTimes, (zone, now, [hour, minute]) => {
      const rule = { repeat: "daily", time: new Temporal.PlainTime(hour, minute).toString().slice(0, 5) };
      const next = nextRun(rule, now, zone);
      expect(next).toBe(nextRun({ repeat: "cron", cron: `${minute} ${hour} * * *` }, now, zone));
      expect(nextRun(rule, next - 1, zone)).toBe(next);
    }),
    SEEDED,
  );
});

test("whatever is asked for gives a sentence, or a future run with another after it", () => {
  const text = (...plausible) => fc.oneof(fc.string({ minLength: 1 }), ...plausible);
  const every = fc
    .tuple(fc.nat(400), fc.constantFrom("minutes", "hour", "days", "weeks"))
    .map((parts) => parts.join(" "));
  const cron = fc
    .array(fc.constantFrom("*", "*/7", "1", "2-5", "30", "31"), { minLength: 5, maxLength: 5 })
    .map((fields) => fields.join(" "));
  const schedules = fc.oneof(
    fc.record({ at: text(instants.map((at) => new Date(at).toISOString().slice(0, 16))) }),
    fc.record({ every: text(every) }),
    fc.record({ cron: text(cron) }),
    fc.record({
      repeat: fc.constant("yearly"),
      time: fc.constant("02:30"),
      month: fc.integer({ min: 1, max: 12 }),
      day: fc.integer({ min: 27, max: 31 }),
    }),
  );
  return fc.assert(
    fc.property(schedules, instants, zones, (schedule, now, zone) => {
      let planned;
      try {
        planned = plan(schedule, now, zone);
      } catch (error) {
        return expect(error).toBeInstanceOf(AthenaError);
      }
      expect(planned.first).toBeGreaterThan(now);
      if (planned.recurrence) expect(nextRun(planned.recurrence, planned.first, zone)).toBeGreaterThan(planned.first);
    }),
    SEEDED,
  );
});

test("a snooze is read in minutes, hours or days", () => {
  for (const text of ["0", "-5", "soon", "1 month"]) expect(() => snoozeMs(text)).toThrow("say how long");
  const units = fc.constantFrom(["", 1], ["m", 1], [" minutes", 1], ["h", 60], [" hour", 60], ["d", 1440]);
  return fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 999 }),
      units,
      (amount, [unit, minutes]) => snoozeMs(amount + unit) === amount * minutes * 60_000,
    ),
    SEEDED,
  );
});
