import { expect, test } from "bun:test";
import { installation } from "../support/binary.ts";
import { call, never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const posts = (athena) =>
  athena
    .query("SELECT content FROM messages WHERE run_id IS NULL AND role = 'assistant'")
    .map(({ content }) => content);

/** Stores reminders as an import would. A process finds them when it starts, or is woken. */
const store = (athena, count, dueAt) =>
  athena.query(
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
     INSERT INTO reminders (user_id, kind, text, status, next_run_at, created_at, updated_at) SELECT 1, 'notify', 'r' || i, 'active', ?, 0, 0 FROM n`,
    count,
    dueAt,
  );

test("with three processes watching and one killed midway, each reminder fires exactly once", async () => {
  const athena = installation();
  const [first, second, third] = [await athena.serve(), await athena.serve(), await athena.serve()];
  store(athena, 600, Date.now());
  await third.api.post("/reminders/600/pause");
  await third.api.post("/reminders/600/resume");
  await until(() => posts(athena).length > 0);
  await first.kill();
  await until(async () => (await second.api.get("/reminders")).body.reminders.length === 0);
  expect(posts(athena)).toHaveLength(600);
  expect(new Set(posts(athena)).size).toBe(600);
});

test("the REPL warns while nothing would fire a reminder, and shows one that another process fires", async () => {
  const athena = installation();
  athena.model.script(call("reminder_create", { text: "stretch", in_minutes: 5 }));
  expect((await athena.run(["default", "remind me"])).stderr).toContain("Nothing is running to fire reminders");
  const repl = athena.terminal(["work"]);
  await repl.sees("warning: Nothing is running to fire reminders");
  athena.query("UPDATE reminders SET next_run_at = ?", Date.now());
  await athena.serve();
  await repl.sees("Reminder: stretch");
  const later = await athena.run([], { input: "" });
  expect(later.stderr).toContain("Reminder: stretch");
  expect(later.stderr).not.toContain("warning");
});

test("a task and its result survive kill -9", async () => {
  const athena = installation();
  const isTask = ({ text }) => text.includes("running as a background task");
  athena.model.script(call("task_start", { prompt: "research" }));
  athena.model.fallback = (request) => (isTask(request) ? never() : "Started.");
  const before = await athena.serve();
  const session = await before.api.newSession();
  await before.api.say(session, "go");
  await until(() => athena.model.requests.some(isTask));
  expect((await before.api.get("/tasks")).body.tasks).toMatchObject([
    { parent_id: session, status: "running", ended_at: null },
  ]);
  await before.kill();
  athena.model.fallback = "Found it.";
  const { api } = await athena.serve();
  await until(() => posts(athena).length > 0);
  expect(posts(athena)).toEqual(["**Task: research**\n\nFound it."]);
  const [task] = (await api.get("/tasks")).body.tasks;
  expect([task.status, (await api.post(`/tasks/${task.id}/stop`)).body]).toEqual(["ok", { stopped: false }]);
  expect((await api.post(`/tasks/${task.id}/stop`, undefined, { "x-athena-user": "http:other" })).status).toBe(404);
});

test("reminders are managed over HTTP, by their own user only", async () => {
  const athena = installation();
  const { api } = await athena.serve();
  athena.model.script(call("reminder_create", { text: "stretch", every: "2 hours" }));
  expect((await api.say(await api.newSession(), "remind me")).body.notices).toBeUndefined();
  expect((await api.post("/reminders/1/pause")).body.status).toBe("paused");
  expect((await api.post("/reminders/1/resume")).body.status).toBe("active");
  expect((await api.post("/reminders/1/run")).body).toMatchObject({ status: "active", repeat: "every 2 hours" });
  expect(posts(athena)).toEqual(["Reminder: stretch"]);
  expect((await api.request("DELETE", "/reminders/1", undefined, { "x-athena-user": "http:other" })).status).toBe(404);
  expect((await api.request("DELETE", "/reminders/one")).status).toBe(404);
  expect((await api.request("DELETE", "/reminders/1")).status).toBe(204);
  expect((await api.get("/reminders")).body).toEqual({ reminders: [] });
});
