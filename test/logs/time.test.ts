import { expect, test } from "bun:test";
import { manualClock, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";

test("now follows the user's own zone, which is stored as the database spells it", async () => {
  const app = await startApp({ clock: manualClock("2027-03-13T21:00:05Z") });
  const now = {
    datetime: "2027-03-14T02:30:05+05:30",
    date: "2027-03-14",
    weekday: "Sunday",
    timezone: "Asia/Kolkata",
    utc_offset: "+05:30",
  };
  expect((await app.use("timezone_set", { timezone: "asia/KOLKATA" })).json).toEqual({ previous_timezone: "UTC", now });
  expect((await app.use("now")).json).toEqual(now);
  expect((await app.guest().use("now")).json.datetime).toBe("2027-03-13T21:00:05+00:00");
  for (const timezone of ["Asia/Calcutta", "America/Argentina/Buenos_Aires", "UTC"])
    expect((await app.use("timezone_set", { timezone })).json.now.timezone).toBe(timezone);
});

test("offsets, abbreviations and places that do not exist are refused", async () => {
  const app = await startApp();
  for (const timezone of ["+05:30", "IST", "EST", "Etc/GMT+5", "posix/Europe/London", "Europe/Atlantis", "New York"])
    expect((await app.use("timezone_set", { timezone })).content).toContain("ask for a city");
  expect(app.store.users.chosenZone(app.user)).toBeUndefined();
});

test("the binary starts a user in the host's zone, and schedules in another whatever the host's clocks do", async () => {
  const athena = installation({ env: { ATHENA_TIMEZONE: undefined, TZ: "America/New_York" } });
  const change = Temporal.Now.zonedDateTimeISO("America/New_York").add({ days: 1 }).getTimeZoneTransition("next");
  // The night when New York next skips or repeats an hour.
  const at = `${change.toPlainDate()}T02:30`;
  athena.model.script(call("timezone_set", { timezone: "Asia/Kolkata" }), call("reminder_create", { text: "x", at }));
  await athena.run(["default", "go"]);
  const [zone, reminder] = athena.model.last.messages
    .filter(({ role }) => role === "tool")
    .map(({ content }) => JSON.parse(content));
  expect([zone.previous_timezone, reminder.next_run.datetime]).toEqual(["America/New_York", `${at}+05:30`]);
});
