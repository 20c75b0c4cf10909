import { expect, test } from "bun:test";
import * as v from "valibot";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { manualClock, startApp } from "../support/app.ts";
import { call, never, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const tool = (name, effect, run, extra = {}) =>
  defineTool({ name, description: name, schema: v.looseObject({}), effect, run, ...extra });

test("a tool turn is four messages, two calls and one run", async () => {
  const { model, say, entries, store } = await startApp();
  model.script(
    { ...call("add", { a: 21, b: 21 }), inputTokens: 111, cost: 0.01 },
    { text: "It is 42.", inputTokens: 145, cost: 0.02 },
  );
  const { reply, run } = await say("add 21 and 21");
  expect(reply).toBe("It is 42.");
  expect(entries().map(({ role, content }) => [role, content])).toEqual([
    ["user", "add 21 and 21"],
    ["marker", undefined],
    ["assistant", ""],
    ["tool", "42"],
    ["assistant", "It is 42."],
  ]);
  expect(run).toMatchObject({
    status: "ok",
    first_seq: 0,
    last_seq: 4,
    model_calls: 2,
    input_tokens: 256,
    output_tokens: 20,
    total_tokens: 276,
    cost_usd: 0.03,
  });
  const calls = JSON.parse(store.db.one("SELECT calls_json FROM runs").calls_json);
  expect(calls).toMatchObject([
    { call_index: 0, finish_reason: "tool_calls", raw: { id: "gen-1", usage: { cost: 0.01 } } },
    { call_index: 1, finish_reason: "stop", usage: { input_tokens: 145 } },
  ]);
});

test("RUNS_STORE_RAW=0 drops the raw response", async () => {
  const { say, store } = await startApp({ env: { RUNS_STORE_RAW: "0" } });
  await say("hi");
  const [record] = JSON.parse(store.db.one("SELECT calls_json FROM runs").calls_json);
  expect(record.finish_reason).toBe("stop");
  expect(record).not.toHaveProperty("raw");
});

test("a turn a minute later begins with the first one's content, in another process too", async () => {
  const clock = manualClock();
  const first = await startApp({ clock });
  await first.say("one");
  await first.close();
  clock.advance(60_000);
  const { say, model } = await startApp({ clock, home: first.home, model: first.model });
  await say("two");
  expect(model.last.text).toStartWith(model.requests[0].text.slice(0, -2));
  expect(model.last.last.content).toBe("[Wed 2027-03-10 09:01 UTC]\ntwo");
});

test("a session's inputs run in order, each as a turn of its own", async () => {
  const { model, send, engine } = await startApp();
  model.fallback = ({ last }) => `re ${said(last)}`;
  const outcomes = await Promise.all(["a", "b", "c"].map((text) => engine.turns.follow(send(text))));
  expect(outcomes.map(({ reply, run }) => [reply, run.first_seq])).toEqual([
    ["re a", 0],
    ["re b", 2],
    ["re c", 4],
  ]);
});

test("a steering message joins the run before its next model call", async () => {
  const { model, send, engine } = await startApp();
  let correction;
  model.script(() => {
    correction = send("sorry, 82.5", { steers: true });
    return call("now");
  });
  const first = await engine.turns.follow(send("bench 80x8"));
  expect(said(model.last.last)).toBe("sorry, 82.5");
  expect((await engine.turns.follow(correction)).run.run_id).toBe(first.run.run_id);
});

test("a steering message that misses the last model call starts the next run", async () => {
  const { model, send, engine } = await startApp();
  let late;
  model.script(() => ((late = send("and?", { steers: true })), "first"), "second");
  expect((await engine.turns.follow(send("hi"))).reply).toBe("first");
  expect((await engine.turns.follow(late)).reply).toBe("second");
});

test("reads of one reply run together, and a write waits for them", async () => {
  const order = [];
  const meeting = Promise.withResolvers();
  const tools = [
    tool("left", "read", async () => (await meeting.promise, order.push("left"), "l")),
    tool("right", "read", () => (meeting.resolve(), order.push("right"), "r")),
    tool("write", "store", () => (order.push("write"), "w")),
  ];
  const { model, say } = await startApp({ tools });
  model.script({ calls: [{ name: "left" }, { name: "right" }, { name: "write" }] });
  await say("go");
  expect(order).toEqual(["right", "left", "write"]);
  expect(model.last.messages.slice(-3).map(said)).toEqual(["l", "r", "w"]);
});

test("stop ends a tool call that ignores its signal, and every call keeps a result", async () => {
  let signal;
  const { model, send, say, engine, session } = await startApp({
    tools: [tool("slow", "external", (_, context) => ((signal = context.signal), never()), { timeoutMs: 120_000 })],
  });
  model.script({ calls: [{ name: "slow" }, { name: "now" }] });
  const outcome = engine.turns.follow(send("go"));
  await until(() => signal);
  expect(engine.turns.stop(session.id)).toBe(true);
  expect(await outcome).toMatchObject({ reply: "", run: { status: "stopped" } });
  expect(signal.aborted).toBe(true);
  expect(engine.turns.stop(session.id)).toBe(false);
  await say("next");
  expect(model.last.messages.filter(({ role }) => role === "tool").map(said)).toEqual([
    expect.stringContaining("unknown"),
    expect.stringContaining("changed nothing"),
  ]);
});

test("stop from another process hangs up on the model, and the cut call is charged", async () => {
  const owner = await startApp();
  const other = await startApp({ home: owner.home, model: owner.model });
  owner.model.script(never);
  const outcome = owner.turns.follow(owner.send("go"));
  const request = await until(() => owner.model.last);
  other.turns.stop(owner.session.id);
  expect((await outcome).run.status).toBe("stopped");
  await until(() => request.signal.aborted);
  await until(() => owner.store.db.get("SELECT 1 FROM spend WHERE charged_usd > 0 AND cost_usd IS NULL"));
});

test("two processes take turns on one session, each running what it accepted", async () => {
  const a = await startApp();
  const b = await startApp({ home: a.home, model: a.model });
  const seen = [];
  b.events.watch(a.session.id, (event) => event.type === "delta" && seen.push(event.text));
  a.model.fallback = ({ last }) => `re:${said(last)}`;
  const outcomes = await Promise.all([a.say("1"), b.say("2"), a.say("3")]);
  expect(outcomes.map(({ reply }) => reply)).toEqual(["re:1", "re:2", "re:3"]);
  expect(a.store.db.all("SELECT owner FROM runs ORDER BY rowid").map(({ owner }) => owner)).toEqual([
    a.peers.id,
    b.peers.id,
    a.peers.id,
  ]);
  expect(a.model.last.messages).toHaveLength(6);
  await until(() => seen.join("") === "re:1re:2re:3");
});

test("what is posted during a tool call does not come between the call and its result", async () => {
  const app = await startApp({
    tools: [tool("work", "external", () => (app.delivery.post(app.session, { text: "Reminder: tea" }), "done"))],
  });
  await app.use("work");
  expect(app.model.last.messages.slice(-3).map(said)).toEqual([
    "done",
    "(I had not replied yet.)",
    expect.stringContaining("Reminder: tea"),
  ]);
});

test("deleting a session stops its run, and keeps its spend", async () => {
  const { model, say, send, engine, user, session, store } = await startApp();
  await say("one");
  model.script(never);
  const outcome = engine.turns.follow(send("two")).catch((error) => error);
  await until(() => model.requests.length === 2);
  engine.deletion.session(user, session.id);
  expect((await outcome).code).toBe("not_found");
  await engine.runner.idle();
  for (const table of ["sessions", "messages", "runs", "inbox"])
    expect(store.db.all(`SELECT * FROM ${table}`)).toEqual([]);
  expect(engine.budget.standing(user).user.spent).toBeGreaterThanOrEqual(0.0001);
});

test("a message past the queue's depth is refused at once", async () => {
  const { model, send } = await startApp();
  model.script(never);
  for (let sent = 0; sent <= 100; sent++) send("more");
  expect(() => send("too many")).toThrow("already waiting");
});

test("a run sends the same bytes from the rows that it remembers as from those on disk", async () => {
  let post;
  const { model, say, engine, store, session } = await startApp({
    tools: [tool("half", "read", () => "half \ud83d"), tool("busy", "read", () => (post(), "done"))],
  });
  post = () => engine.delivery.post(session, { text: "A reminder." });
  model.script(call("half"), call("busy"), call("add", { a: 1, b: 2 }), "Three.");
  expect((await say("Go \udc00 on", { context: "A forward." })).reply).toBe("Three.");
  await say("Thanks");
  const now = store.sessions.find(session.id);
  const sent = (context) => JSON.stringify(context.messages("", () => undefined));
  expect(sent(engine.contexts.of(now))).toBe(sent(engine.contexts.build(now)));
  expect(sent(engine.contexts.of(now))).toContain("A reminder.");
});
