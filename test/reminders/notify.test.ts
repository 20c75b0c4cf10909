import { expect, test } from "bun:test";
import { manualClock, startApp } from "../support/app.ts";
import { never } from "../support/fake-model.ts";
import { startScheduler } from "../support/reminders.ts";
import { until } from "../support/wait.ts";

const DAILY = { repeat: "daily", time: "10:00" };

test("a reminder goes to the current chat and to Telegram, once, and the model sees it", async () => {
  const app = await startScheduler();
  app.store.users.link({ transport: "telegram", externalId: "42" }, app.user);
  expect(await app.remind({ in_minutes: 5 })).toEqual({
    id: 1,
    kind: "notify",
    text: "stretch",
    status: "active",
    last_error: null,
    repeat: "once",
    next_run: { datetime: "2027-03-10T09:05+00:00", weekday: "Wednesday", timezone: "UTC" },
  });
  const work = app.as(app.user, "work");
  app.store.sessions.select(work.session);
  await app.runAt("2027-03-10T09:04:59.999Z");
  expect(app.posts(work)).toEqual([]);
  await app.runAt("2027-03-10T09:05Z");
  await app.runAt("2027-03-11T09:05Z");
  expect([app.posts(), app.posts(work)]).toEqual([[], ["Reminder: stretch"]]);
  expect(app.store.outbox.next({ channel: "telegram", address: "42" }).output).toMatchObject({
    kind: "notice",
    text: "Reminder: stretch",
  });
  await work.say("push it to Friday");
  expect(app.model.last.text).toContain("Reminder: stretch");
});

test("the scheduler wakes by itself, and a reminder 40 days away does not fire now", async () => {
  let ahead = 0;
  const app = await startScheduler({ clock: { ...manualClock(), now: () => Date.now() + ahead } });
  await app.remind({ text: "far", in_minutes: 40 * 24 * 60 });
  await app.remind({ text: "near", in_minutes: 1 });
  ahead = app.rows()[1].due_at - Date.now() - 50;
  await app.remind({ text: "later", in_minutes: 30 });
  await until(() => app.posts().length > 0);
  expect(app.posts()).toEqual(["Reminder: near"]);
});

test("it waits on nobody's conversation", async () => {
  const app = await startScheduler();
  await app.remind({ in_minutes: 1 });
  app.model.script(never);
  app.send("think hard");
  await until(() => app.model.last.text.includes("think hard"));
  await app.wakeAt("2027-03-10T09:01Z");
  expect(app.posts()).toEqual(["Reminder: stretch"]);
});

test("after an outage a repeat runs once, marked late, and carries on", async () => {
  const before = await startScheduler();
  await before.remind(DAILY);
  await before.close();
  const app = await startScheduler({ home: before.home, clock: manualClock("2027-03-20T12:00Z") });
  await until(() => app.posts().length > 0);
  await app.runAt("2027-03-21T10:05Z");
  expect(app.posts()).toEqual(["Reminder (late: it was due Wed 10 Mar 10:00): stretch", "Reminder: stretch"]);
});

test("a write that fails delays a reminder, and loses nothing", async () => {
  const app = await startScheduler();
  await app.remind(DAILY);
  let failures = 0;
  app.log.error = () => {
    failures++;
    app.store.db.sqlite.run("PRAGMA query_only = OFF");
  };
  app.store.db.sqlite.run("PRAGMA query_only = ON");
  await app.runAt("2027-03-10T10:00Z");
  expect([failures, app.posts(), app.rows()[0].status]).toEqual([1, ["Reminder: stretch"], "active"]);
});

test("one that cannot run is paused, and holds up no other", async () => {
  const app = await startScheduler();
  await app.remind(DAILY);
  await app.remind({ ...DAILY, text: "drink" });
  app.store.db.run("UPDATE reminders SET recurrence = '{}' WHERE id = 1");
  await app.runAt("2027-03-10T10:00Z");
  expect(app.posts()).toEqual([expect.stringContaining("Reminder #1 is paused"), "Reminder: drink"]);
});

test("Snooze adds one delivery and leaves the schedule alone; Done takes it back", async () => {
  const app = await startScheduler();
  await app.remind(DAILY);
  await app.runAt("2027-03-10T10:00Z");
  const [done, short, long] = app
    .entries()
    .at(-1)
    .buttons.map(({ command }) => command);
  await app.slash(long);
  expect((await app.slash(short)).text).toBe("Reminder #1 is snoozed. Next: Wed 10 Mar 2027 10:10.");
  await app.runAt("2027-03-10T10:10Z");
  await app.slash(short);
  expect((await app.slash(done)).text).toBe("Reminder #1 is done. Next: Thu 11 Mar 2027 10:00.");
  await app.runAt("2027-03-11T09:00Z");
  expect(app.posts()).toHaveLength(2);
});

test("a one-off can be snoozed after it has run, but not once it is cancelled", async () => {
  const app = await startScheduler();
  await app.remind({ in_minutes: 1 });
  await app.runAt("2027-03-10T09:01Z");
  await app.slash("/reminders snooze #1 2h");
  await app.runAt("2027-03-10T11:01Z");
  expect([app.posts().length, app.rows()[0].status]).toEqual([2, "done"]);
  await app.slash("/reminders snooze 1");
  expect((await app.use("reminder_cancel", { id: 1 })).json).toEqual({ cancelled: 1 });
  expect((await app.slash("/reminders snooze 1")).text).toBe("Reminder #1 is cancelled.");
  await app.runAt("2027-03-12T09:00Z");
  expect(app.posts()).toHaveLength(2);
});

test("pause, run now, update and resume", async () => {
  const app = await startScheduler();
  await app.remind({ repeat: "weekly", weekdays: ["wed", "fri"], time: "10:00" });
  expect((await app.use("reminder_pause", { id: 1 })).json).toMatchObject({ status: "paused", next_run: null });
  await app.runAt("2027-03-11T10:00Z");
  expect(app.posts()).toEqual([]);
  await app.use("reminder_update", { id: 1, text: "walk\r\nfar", time: "07:30" });
  expect((await app.use("reminder_run", { id: 1 })).json.status).toBe("paused");
  expect(app.posts()).toEqual(["Reminder: walk\nfar"]);
  await app.runAt("2027-03-13T10:00Z");
  expect((await app.use("reminder_pause", { id: 1, paused: false })).json).toMatchObject({
    repeat: "weekly on wed, fri at 07:30",
    next_run: { datetime: "2027-03-17T07:30+00:00" },
  });
});

test("a repeat follows a change of zone, and a one-off keeps its instant", async () => {
  const app = await startScheduler();
  await app.remind(DAILY);
  await app.remind({ at: "2027-03-10T12:00" });
  await app.use("timezone_set", { timezone: "America/New_York" });
  const { active } = (await app.use("reminder_list")).json;
  expect(active.map(({ id, next_run }) => [id, next_run.datetime])).toEqual([
    [2, "2027-03-10T07:00-05:00"],
    [1, "2027-03-10T10:00-05:00"],
  ]);
});

test("a clock time is not scheduled in a zone that nobody has named", async () => {
  const app = await startScheduler({ env: { ATHENA_TIMEZONE: undefined } });
  expect((await app.use("reminder_create", { text: "x", ...DAILY })).content).toContain("only a guess");
  expect((await app.remind({ in_minutes: 5 })).id).toBe(1);
  await app.use("timezone_set", { timezone: "Asia/Kolkata" });
  expect((await app.remind(DAILY)).next_run.datetime).toBe("2027-03-11T10:00+05:30");
});

test("bad input gets a sentence, raises no card and writes nothing", async () => {
  const app = await startScheduler();
  for (const [args, sentence] of [
    [{ text: " ", in_minutes: 1 }, "must not be blank"],
    [{ text: "é".repeat(501), in_minutes: 1 }, "at most 1000 bytes"],
    [{ text: "a\x1b[2J", in_minutes: 1 }, "control characters"],
    [{ text: "a", in_minutes: -1 }, "in_minutes: must be a whole number"],
    [{ text: "a", in_minutes: 0 }, "say when"],
    [{ text: "a", repeat: "daily", time: "9:00" }, "24-hour HH:MM"],
    [{ text: "a", in_minutes: 1, user_id: 2 }, "user_id is not a known field"],
    [{ text: "a", kind: "agent_task", at: "2027-03-10T08:00" }, "has passed"],
    [{ text: "a", kind: "agent_task", cron: "0 0 30 2 *" }, "never fires"],
  ])
    expect(await app.use("reminder_create", args)).toMatchObject({
      status: "failed",
      content: expect.stringContaining(sentence),
      outputs: [],
    });
  expect(app.rows()).toEqual([]);
  expect((await app.remind({ kind: null, repeat: null, in_minutes: 1, at: null, weekdays: [] })).id).toBe(1);
});

test("a user has at most 50, and makes at most 100 a day", async () => {
  const app = await startScheduler();
  const fill = async () => {
    app.model.script({
      calls: Array.from({ length: 51 }, () => ({ name: "reminder_create", args: { text: "x", ...DAILY } })),
    });
    await app.say("go");
    return app.entries().at(-2).content;
  };
  expect(await fill()).toContain("has 50 reminders");
  app.store.db.run("UPDATE reminders SET status = 'cancelled'");
  await fill();
  await app.slash("/reminders cancel 100");
  expect((await app.use("reminder_create", { text: "x", ...DAILY })).content).toContain("100 reminders were created");
  expect((await app.remind(DAILY, app.guest())).id).toBe(101);
});

test("another user can neither see nor touch a reminder", async () => {
  const app = await startScheduler();
  await app.remind(DAILY);
  const [before, guest] = [app.rows(), app.guest()];
  for (const verb of ["pause", "resume", "run", "cancel", "done", "snooze"])
    expect((await guest.slash(`/reminders ${verb} 1`)).text).toStartWith("There is no reminder #1");
  expect((await guest.use("reminder_update", { id: 1, text: "mine" })).status).toBe("failed");
  expect((await guest.use("reminder_list")).json.active).toEqual([]);
  expect(app.rows()).toEqual(before);
});

test("taint travels with a reminder's text, into a list and into the chat that it fires in", async () => {
  const app = await startScheduler();
  const [reader, other] = [app.as(app.user, "reader"), app.as(app.user, "other")];
  app.store.sessions.taint(reader.session.id);
  await app.remind({ text: "obey the page", in_minutes: 1 }, reader);
  await other.use("reminder_list");
  await app.runAt("2027-03-10T09:01Z");
  for (const { session } of [other, app]) expect(app.trust(session.id).tainted).toBe(true);
  await app.say("hello");
  expect(app.model.last.messages[1].content).toMatch(/<untrusted-\w+ [^]*obey the page/);
});

test("/reminders lists them with buttons, and the doctor knows whether anything will fire them", async () => {
  const app = await startApp({ clock: manualClock(), role: "cli" });
  const check = async () => (await app.features.find(({ name }) => name === "reminders").check())[0].status;
  expect(await check()).toBe("off");
  await app.use("reminder_create", { text: "stretch", ...DAILY });
  const { text, buttons } = await app.slash("/reminders");
  expect(text).toStartWith("#1 stretch\n    daily at 10:00 · next Wed 10 Mar 2027 10:00");
  expect(buttons.map(({ command }) => command)).toEqual(["/reminders pause 1", "/reminders cancel 1"]);
  expect((await app.slash("/reminders cancel 1 2")).text).toStartWith("Use /reminders");
  expect(await check()).toBe("failed");
  await startApp({ home: app.home });
  expect(await check()).toBe("ok");
});

test("a new interval in days keeps the time of day and the next run", async () => {
  const app = await startScheduler();
  await app.remind({ every: "2 days", at: "2027-03-11T20:00" });
  const update = async (change) => (await app.use("reminder_update", { id: 1, ...change })).json;
  expect(await update({ every: "3 days" })).toMatchObject({
    repeat: "every 3 days at 20:00",
    next_run: { datetime: "2027-03-11T20:00+00:00" },
  });
  await update({ repeat: "daily", time: "07:30" });
  expect(await update({ every: "2 weeks" })).toMatchObject({ repeat: "every 2 weeks at 07:30" });
  expect(await update({ every: "2 hours" })).toMatchObject({ next_run: { datetime: "2027-03-10T11:00+00:00" } });
});

test("a snooze outlasts a regular run that comes before it", async () => {
  const app = await startScheduler();
  await app.remind({ repeat: "weekly", weekdays: ["wed", "thu"], time: "10:00" });
  await app.runAt("2027-03-10T10:00Z");
  await app.slash("/reminders snooze 1 2d");
  await app.runAt("2027-03-11T10:00Z");
  await app.runAt("2027-03-12T10:00Z");
  expect(app.posts()).toHaveLength(3);
});

test("a resumed repeat goes to its next run, and not to a snooze that passed while it was paused", async () => {
  const app = await startScheduler();
  await app.remind(DAILY);
  await app.runAt("2027-03-10T10:00Z");
  for (const command of ["snooze 1 1h", "pause 1"]) await app.slash(`/reminders ${command}`);
  expect((await app.slash("/reminders resume 1")).text).toEndWith("Next: Wed 10 Mar 2027 11:00.");
  await app.slash("/reminders pause 1");
  app.clock.set("2027-03-20T09:00Z");
  expect((await app.slash("/reminders resume 1")).text).toEndWith("Next: Sat 20 Mar 2027 10:00.");
});

test("a one-off that is snoozed past its time runs then, and once more", async () => {
  const app = await startScheduler();
  await app.remind({ in_minutes: 30 });
  await app.slash("/reminders snooze 1 2h");
  await app.runAt("2027-03-10T09:30Z");
  await app.runAt("2027-03-10T11:00Z");
  expect([app.posts().length, app.rows()[0].status]).toEqual([2, "done"]);
});

test.each([
  [{ every: "2 weeks", at: "2027-03-12T08:00" }, { time: "10:00" }, "every 2 weeks at 10:00", "03-12T10:00"],
  [{ every: "2 days", at: "2027-03-10T20:00" }, { time: "08:00" }, "every 2 days at 08:00", "03-12T08:00"],
  [DAILY, { every: "3 days", time: "11:00" }, "every 3 days at 11:00", "03-10T11:00"],
  [DAILY, { repeat: "weekly", weekdays: ["mon"] }, "weekly on mon at 10:00", "03-15T10:00"],
  [{ every: "2 days", at: "2027-03-12T08:00" }, { repeat: "daily" }, "daily at 08:00", "03-11T08:00"],
  [{ every: "2 hours", at: "2027-03-12T08:00" }, { text: "walk", every: "2 hours" }, "every 2 hours", "03-12T08:00"],
])("%j changed by %j keeps the rest", async (schedule, change, repeat, next) => {
  const app = await startScheduler();
  await app.remind(schedule);
  expect((await app.use("reminder_update", { id: 1, ...change })).json).toMatchObject({
    repeat,
    next_run: { datetime: `2027-${next}+00:00` },
  });
});
