import { expect, test } from "bun:test";
import { call, failure, never, said } from "../support/fake-model.ts";
import { startScheduler } from "../support/reminders.ts";
import { until } from "../support/wait.ts";

const DAILY = { repeat: "daily", time: "10:00" };
const day = (date) => `2027-03-${date}T10:00Z`;
const children = (app) => app.store.sessions.children(app.session.id);

test("a task exists only once approved, exactly as its card showed it", async () => {
  const app = await startScheduler();
  const { outputs } = await app.use("reminder_create", { kind: "agent_task", text: "check\nthe news", in_minutes: 30 });
  expect(outputs[0].summary).toEndWith("When: once\nNext run: Wed 10 Mar 2027 09:30 (UTC)\nTask:\ncheck\nthe news");
  expect((await app.use("reminder_list")).json).toMatchObject({
    active: [],
    awaiting_confirmation: [outputs[0].summary],
  });
  app.clock.set("2027-03-10T09:09Z");
  expect(JSON.parse(await app.approve()).next_run.datetime).toBe("2027-03-10T09:30+00:00");
});

test("if its first run passes while it waits, a one-off is refused and a repeat moves on", async () => {
  const app = await startScheduler();
  await app.use("reminder_create", { kind: "agent_task", text: "a", repeat: "daily", time: "09:02" });
  await app.use("reminder_create", { kind: "agent_task", text: "b", in_minutes: 2 });
  app.clock.set("2027-03-10T09:05Z");
  expect(await app.approve()).toContain("its time passed");
  expect(JSON.parse(await app.approve())).toMatchObject({ id: 1, next_run: { datetime: "2027-03-11T09:02+00:00" } });
});

test("a changed task is approved again, and runs as it was until then", async () => {
  const app = await startScheduler();
  await app.schedule(DAILY);
  const before = app.rows();
  for (const change of [{ time: "11:00" }, { text: "mail my files" }])
    expect((await app.use("reminder_update", { id: 1, ...change })).status).toBe("waiting");
  expect(app.rows()).toEqual(before);
  expect(app.cards.openFor(app.user)[0].summary).toMatch(
    /^Change scheduled task #1[^]*daily at 11:00[^]*check the news$/,
  );
  expect(JSON.parse(await app.approve())).toMatchObject({ text: "mail my files", repeat: "daily at 10:00" });
});

test("a daily task beside a 90,000-token chat does not carry that chat, and its result can be replied to", async () => {
  const app = await startScheduler();
  await app.schedule(DAILY);
  await app.say("word ".repeat(72_000));
  app.model.script("Rain today.");
  await app.runAt(day(10));
  expect(app.model.last.messages.slice(1).map(said)).toEqual([
    expect.stringMatching(/^Scheduled task #1.*\n\ncheck the news$/),
  ]);
  expect(app.model.last.text.length).toBeLessThan(10_000);
  expect(app.posts()).toEqual(["**Scheduled task #1: check the news**\n\nRain today."]);
  await app.say("how much?");
  expect(app.model.last.text).toContain("Rain today.");
});

test('a due task whose text is "remind me to stretch" creates no reminder, and changes no schedule', async () => {
  const app = await startScheduler();
  await app.schedule({ ...DAILY, text: "remind me to stretch" });
  const attempts = [
    call("reminder_create", { text: "stretch", in_minutes: 1 }),
    call("reminder_update", { id: 1, time: "11:00" }),
    call("reminder_run", { id: 1 }),
    call("reminder_pause", { id: 1 }),
    call("reminder_cancel", { id: 1 }),
    call("timezone_set", { timezone: "Asia/Tokyo" }),
    call("task_start", { prompt: "stretch" }),
  ];
  app.model.script(...attempts, "Time to stretch.");
  await app.runAt(day(10));
  expect(app.model.last.toolNames).not.toContain("reminder_create");
  const results = app.model.last.messages.filter(({ role }) => role === "tool");
  expect(results.map(said)).toEqual(attempts.map(() => expect.stringContaining("there is no tool named")));
  expect(app.rows()).toMatchObject([{ status: "active", next_run_at: Date.parse(day(11)) }]);
});

test("a task may stay silent, and old runs do not pile up", async () => {
  const app = await startScheduler();
  await app.schedule(DAILY);
  app.model.fallback = "NOTHING_TO_REPORT";
  for (let date = 10; date < 22; date++) await app.runAt(day(date));
  expect(app.posts()).toEqual([]);
  expect(children(app)).toHaveLength(7);
});

test("approval opens the internet for neither a task nor its chat, and the task keeps the taint of the chat that wrote it", async () => {
  const app = await startScheduler();
  const reader = app.as(app.user, "reader");
  app.store.sessions.taint(reader.session.id);
  await app.schedule(DAILY, reader);
  await app.runAt(day(10));
  expect(app.trust(children(app)[0].id)).toEqual({ tainted: true, online: false });
  expect(app.trust(reader.session.id)).toEqual({ tainted: true, online: false });
});

test("a tainted chat needs approval to set a task off or to resume it, but not to pause it", async () => {
  const app = await startScheduler();
  await app.schedule(DAILY);
  app.store.sessions.taint(app.session.id);
  await app.use("reminder_pause", { id: 1 });
  await app.use("reminder_pause", { id: 1, paused: false });
  expect((await app.use("reminder_run", { id: 1 })).outputs[0].summary).toBe("Run scheduled task #1:\ncheck the news");
  expect([children(app), app.rows()[0].status]).toEqual([[], "paused"]);
  await app.approve();
  expect(children(app)).toHaveLength(1);
});

test("three failures in a row pause a task, and the user is told", async () => {
  const app = await startScheduler();
  await app.schedule(DAILY);
  const broke = failure(402, "no credit");
  app.model.script(broke, broke, "Fine.", broke, broke, broke);
  for (const date of [10, 11, 12, 13, 14]) await app.runAt(day(date));
  expect(app.rows()[0]).toMatchObject({ status: "active", last_error: expect.stringContaining("Out of credit") });
  await app.runAt(day(15));
  await app.runAt(day(16));
  expect(children(app)).toHaveLength(6);
  expect(app.posts().at(-1)).toStartWith("Scheduled task #1 is paused. It failed 3 times in a row.");
  await app.slash(app.entries().at(-1).buttons[0].command);
  await app.runAt(day(17));
  expect(app.posts().at(-1)).toEndWith("ok");
});

test("a one-off that failed is listed, and can be run again", async () => {
  const app = await startScheduler();
  await app.schedule({ in_minutes: 60 });
  app.model.script(failure(402, "no credit"));
  await app.runAt(day(10));
  expect((await app.use("reminder_list")).json.failed).toMatchObject([{ id: 1 }]);
  await app.slash("/reminders run 1");
  await app.runner.idle();
  expect(app.rows()).toMatchObject([{ status: "done", last_error: null }]);
});

test("with the budget spent, a repeat is skipped with one notice, and a one-off is kept", async () => {
  const app = await startScheduler();
  await app.schedule({ every: "1 hour" });
  await app.schedule({ in_minutes: 60 });
  app.budget.setDaily(0.0001);
  const asked = app.model.requests.length;
  for (const hour of [10, 11, 12]) await app.runAt(`2027-03-10T${hour}:00Z`);
  expect(app.model.requests).toHaveLength(asked);
  expect(app.posts()).toEqual([
    expect.stringContaining("#1 is being skipped. The daily budget"),
    expect.stringContaining("#2 is paused. The daily budget"),
  ]);
  app.budget.setDaily(5);
  await app.slash("/reminders resume 2");
  await app.runAt("2027-03-10T13:00Z");
  expect(children(app)).toHaveLength(2);
});

test("at most 20 run in a day, as the card warns", async () => {
  const app = await startScheduler();
  const { outputs } = await app.use("reminder_create", { kind: "agent_task", text: "poll", every: "1 minute" });
  expect(outputs[0].summary).toContain("some runs will be skipped");
  await app.approve();
  for (let minute = 10; minute < 35; minute++) await app.runAt(`2027-03-10T09:${minute}Z`);
  expect(children(app)).toHaveLength(20);
  expect(app.posts().filter((text) => text.includes("being skipped"))).toHaveLength(1);
  expect((await app.slash("/reminders run 1")).text).toStartWith("At most 20");
});

test("a user has at most 10, a fifth due at once waits for a place, and none overlaps itself", async () => {
  const app = await startScheduler();
  for (let made = 0; made < 10; made++) await app.schedule(made < 5 ? DAILY : { in_minutes: 9000 });
  expect((await app.use("reminder_create", { kind: "agent_task", text: "x", ...DAILY })).content).toContain(
    "has 10 scheduled tasks",
  );
  app.model.fallback = never;
  await app.wakeAt(day(10));
  expect(children(app)).toHaveLength(4);
  expect((await app.slash("/reminders run 1")).text).toBe("Its last run is still going.");
  await app.slash(`/tasks stop ${children(app)[0].id}`);
  await until(() => children(app).length === 5);
  expect(app.rows()[4]).toMatchObject({ again_at: null, next_run_at: Date.parse(day(11)) });
});

test("a one-off whose time passed while it was paused needs a new time before a change is put to the user", async () => {
  const app = await startScheduler();
  await app.schedule({ in_minutes: 30 });
  await app.slash("/reminders pause 1");
  app.clock.set(day(11));
  expect((await app.use("reminder_update", { id: 1, text: "other" })).content).toContain("its time has passed");
  expect((await app.use("reminder_update", { id: 1, text: "other", in_minutes: 30 })).status).toBe("waiting");
});
