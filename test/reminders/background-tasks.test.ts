import { expect, test } from "bun:test";
import * as v from "valibot";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { ORIGIN, startApp } from "../support/app.ts";
import { call, never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const isTask = ({ messages }) => messages[0].content.includes("running as a background task");

/** The chat's model starts a task whenever it is told to, and `work` answers for the tasks. */
async function withTasks(work, options) {
  const app = await startApp(options);
  app.model.fallback = (request) => {
    if (isTask(request)) return work(request);
    return request.last.content.endsWith("delegate") ? call("task_start", { prompt: "compare flights" }) : "ok";
  };
  const delegate = async (who = app) => {
    await who.say("delegate");
    return who.entries().findLast(({ role }) => role === "tool").content;
  };
  return { ...app, delegate };
}

test("the chat stays free while a task works, and then gets its result", async () => {
  const result = Promise.withResolvers();
  const app = await withTasks(() => result.promise);
  const { id } = JSON.parse(await app.delegate());
  expect((await app.say("still there?")).reply).toBe("ok");
  expect((await app.use("task_list")).json.tasks).toEqual([
    { id, kind: "task", title: "Task: compare flights", status: "running" },
  ]);
  result.resolve("The 9:40 is cheapest.");
  await app.runner.idle();
  expect(app.entries().at(-1).content).toBe("**Task: compare flights**\n\nThe 9:40 is cheapest.");
  expect((await app.slash("/tasks")).text).toBe(`${id} (done) Task: compare flights`);
});

test("each user runs at most four, and stops only their own", async () => {
  const app = await withTasks(never);
  const guest = app.guest();
  for (let started = 0; started < 4; started++) await app.delegate();
  expect(await app.delegate()).toContain("4 tasks are already running");
  expect(await app.delegate(guest)).toContain('"running"');
  const [{ command }] = (await app.slash("/tasks")).buttons;
  expect((await guest.slash(command)).text).toStartWith("There is no task");
  expect((await app.slash(command)).text).toStartWith("Stopped task");
  expect((await app.slash(command)).text).toEndWith("has already ended.");
  expect(await app.delegate()).toContain('"running"');
});

test("a task starts no tasks, and inherits a closed way to the internet", async () => {
  const app = await withTasks(({ last }) =>
    last.role === "tool" ? last.content : call("task_start", { prompt: "more" }),
  );
  app.store.sessions.taint(app.session.id);
  await app.delegate();
  await app.runner.idle();
  const [task, ...others] = app.store.sessions.children(app.session.id);
  expect([app.trust(task.id), others]).toEqual([{ tainted: true, online: false }, []]);
  expect(app.entries().some(({ content }) => content?.includes("there is no tool named task_start"))).toBe(true);
});

test("a conversation that is thrown away starts none", async () => {
  const app = await withTasks(never);
  const { id } = app.store.sessions.createScratch(app.user);
  await app.turns.follow(app.turns.accept({ user: app.user, sessionId: id, text: "delegate", origin: ORIGIN }));
  expect(app.model.last.last.content).toContain("a result would be lost");
});

test("a job is listed and stopped like a task", async () => {
  let signal;
  const run = (_args, context) => ((signal = context.signal), never());
  const app = await startApp({
    tools: [
      defineTool({ name: "build", description: "", schema: v.object({}), effect: "external", offer: "never", run }),
    ],
  });
  app.tasks.start({
    parent: app.session,
    kind: "job",
    title: "Claude Code",
    work: { tool: "build", arguments: {} },
  });
  await until(() => signal);
  const [job] = (await app.use("task_list")).json.tasks;
  expect(job).toMatchObject({ kind: "job", status: "running" });
  expect((await app.use("task_stop", { id: job.id })).json).toEqual({ stopped: true });
  expect(signal.aborted).toBe(true);
});

test("stopping a task that waits for approval withdraws its card", async () => {
  const pay = defineTool({
    name: "pay",
    description: "",
    schema: v.object({}),
    effect: "store",
    consent: () => ({ summary: "Pay" }),
    run: () => "paid",
  });
  const app = await withTasks(() => call("pay"), { tools: [pay] });
  const { id } = JSON.parse(await app.delegate());
  await app.runner.idle();
  expect((await app.slash("/tasks")).text).toContain("waiting for your approval");
  expect((await app.slash(`/tasks stop ${id}`)).text).toStartWith("Stopped");
  expect(app.cards.openFor(app.user)).toEqual([]);
});
