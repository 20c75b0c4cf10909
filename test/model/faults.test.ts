import { expect, test } from "bun:test";
import * as v from "valibot";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { startApp } from "../support/app.ts";
import { defer } from "../support/cleanup.ts";
import { call, delta, failure, fakeModel, MODEL_KEY, said } from "../support/fake-model.ts";
import { caller, failureOf, HI } from "../support/readers.ts";

const FAST_WATCHDOG = { ATHENA_MODEL_IDLE_SECS: "0.3" };
const half = delta({ content: "half" });

test.each([
  ["ends with no finish reason", { chunks: [half] }],
  ["ends with [DONE] and no finish reason", { chunks: [half, "[DONE]"] }],
  ["stalls after its headers", { chunks: [], end: "hang" }],
  ["stalls halfway", { chunks: [half], end: "hang" }],
  ["is a 200 whose body is an error", () => Response.json({ error: { code: 502, message: "upstream" } })],
  ["is a 200 that is not JSON", () => new Response("<html>gateway</html>")],
  [
    "carries an error chunk",
    { chunks: [half, { error: { code: "server_error", message: "boom" }, ...delta({}, "error") }] },
  ],
  ["is a 429", failure(429, "slow down")],
  ["is an HTML 502", () => new Response("<html>", { status: 502 })],
])("a response that %s is tried again, and no half answer is saved", async (_name, bad) => {
  const { model, say, entries } = await startApp({ env: FAST_WATCHDOG });
  model.script(bad, "whole");
  expect((await say("hi")).reply).toBe("whole");
  expect(entries().map(({ content }) => content)).toEqual(["hi", "whole"]);
});

test("an error whose body breaks off keeps its status", async () => {
  const cut = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: { data: (socket) => void socket.end("HTTP/1.1 401 Unauthorized\r\ncontent-length: 99\r\n\r\n{") },
  });
  defer(() => cut.stop(true));
  const { say } = await startApp({ env: { OPENROUTER_BASE_URL: `http://127.0.0.1:${cut.port}` } });
  await expect(say("hi")).rejects.toThrow("refused the key");
});

test("retries end, with advice", async () => {
  const { model, say } = await startApp();
  model.fallback = { ...failure(503, "overloaded"), headers: { "retry-after": "0.001" } };
  await expect(say("hi")).rejects.toThrow(/overloaded.*Send \/retry/);
  expect(model.requests).toHaveLength(5);
});

test.each([
  [failure(401, `bad key ${MODEL_KEY}`), "check OPENROUTER_API_KEY"],
  [
    failure(402, "This request requires more credits, or fewer max_tokens. You requested up to 16000 tokens"),
    "Out of credit",
  ],
  [failure(429, "You exceeded your current quota", { code: "insufficient_quota" }), "Out of credit"],
  [failure(400, "openai/nope is not a valid model ID"), "check AGENT_MODEL"],
  [failure(404, "No endpoints found that support tool use"), "cannot use tools"],
])("an error that only the operator can mend is not retried, and its turn is kept: %#", async (answer, advice) => {
  const { model, say } = await startApp();
  model.script(answer);
  const error = await say("first").catch((thrown) => thrown);
  expect(error.message).toContain(advice);
  expect(error.message).not.toContain(MODEL_KEY);
  expect(model.requests).toHaveLength(1);
  await say("second");
  expect(model.last.text).toContain("first");
});

test("a fallback model takes over for the rest of the turn, and the user is told", async () => {
  const { model, say } = await startApp({ env: { AGENT_MODEL: "a/main", ATHENA_FALLBACK_MODELS: "b/gone, c/spare" } });
  const answers = [call("now"), "done"];
  const down = { ...failure(503, "down"), headers: { "retry-after": "0.001" } };
  model.fallback = (request) =>
    ({ "a/main": down, "b/gone": failure(404, "retired") })[request.model] ?? answers.shift();
  const { run, outputs } = await say("hi");
  expect(model.requests.map((request) => request.model)).toEqual(["a/main", "a/main", "b/gone", "c/spare", "c/spare"]);
  expect(run.model).toBe("c/spare");
  expect(outputs).toEqual([{ kind: "notice", text: "a/main did not answer, so c/spare took over for this turn." }]);
});

test("a blank reply is asked for again, and after a second one the user learns what ran", async () => {
  const { model, say } = await startApp();
  const onlyReasoning = { reasoning: [{ type: "reasoning.summary", summary: "hm" }] };
  model.script(call("now"), "", "there", call("add", { a: 1, b: 1 }), onlyReasoning, " \n");
  expect((await say("one")).reply).toBe("there");
  expect((await say("two")).reply).toBe("The model gave no answer. Done: add.");
  expect((await say("three")).reply).toBe("ok");
});

test.each([
  ['{"path":"a.txt","content":"first li', "length", "output limit"],
  ["", "length", "output limit"],
  ["{path: 1}", "tool_calls", "not a JSON object"],
  ["[1]", "tool_calls", "not a JSON object"],
])("the arguments %p with the finish reason %s never reach the tool", async (args, finish, why) => {
  let ran = false;
  const write = defineTool({
    name: "write",
    description: "",
    schema: v.looseObject({}),
    effect: "external",
    run: () => ((ran = true), ""),
  });
  const { model, say } = await startApp({ tools: [write] });
  model.script({ calls: [{ name: "write", args }], finish });
  await say("go");
  expect(ran).toBe(false);
  expect(said(model.last.last)).toContain(why);
});

const piece = (fields, name, args) => delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

test.each([
  [
    "repeat the name",
    [
      piece({ index: 0, id: "a" }, "now", ""),
      piece({ index: 0, id: "a" }, "now", "{}"),
      piece({ index: 1, id: "b" }, "add", '{"a":1,'),
      piece({ index: 1 }, "add", '"b":2}'),
    ],
  ],
  ["have no ids", [piece({ index: 0 }, "now", "{}"), piece({ index: 1, id: "" }, "add", '{"a":1,"b":2}')]],
  [
    "repeat an id",
    [piece({ index: 0, id: "same" }, "now", ""), piece({ index: 1, id: "same" }, "add", '{"a":1,"b":2}')],
  ],
  [
    "have no index",
    [piece({ id: "a" }, "now", ""), piece({ id: "b" }, "add", '{"a":1,'), piece({}, undefined, '"b":2}')],
  ],
  ["share one index", [piece({ index: 0, id: "a" }, "now", "{}"), piece({ index: 0, id: "b" }, "add", { a: 1, b: 2 })]],
  [
    "split the name",
    [
      piece({ index: 0, id: "a" }, "n", ""),
      piece({ index: 0 }, "ow", "{}"),
      piece({ index: 1, id: "b" }, "add", '{"a":1,"b":2}'),
    ],
  ],
])("calls whose chunks %s, and that finish with stop, each run once, turn after turn", async (_name, pieces) => {
  const { model, say } = await startApp();
  for (const text of ["one", "two"]) {
    model.script({ chunks: [...pieces, delta({}, "stop"), "[DONE]"] });
    await say(text);
    const [asked, ...answers] = model.last.messages.slice(-3);
    expect(asked.tool_calls.map((made) => made.function.name)).toEqual(["now", "add"]);
    expect(answers.map(said)).toEqual([expect.stringContaining("weekday"), "3"]);
  }
});

test("a made-up tool name gets a sentence, and cannot spoil the history", async () => {
  const { use, say } = await startApp();
  expect((await use("functions.no such<tool>")).content).toBe(
    "Error: there is no tool named functions_no_such_tool_ here.",
  );
  expect((await say("next")).reply).toBe("ok");
});

const REASONING = [
  { type: "reasoning.text", text: "Let me ", format: "anthropic-claude-v1", index: 0 },
  { type: "reasoning.text", text: "think.", index: 0 },
  { type: "reasoning.text", signature: "sig", index: 0 },
  { type: "reasoning.encrypted", data: "abc", id: "call_g", format: "google-gemini-v1", novel: { field: 1 } },
  { type: "reasoning.encrypted", data: "def", id: null },
];

test("reasoning goes back merged and unchanged, also after a restart", async () => {
  const first = await startApp();
  const { model, home } = first;
  model.script({ reasoning: REASONING, calls: [{ id: "call_g", name: "now" }] });
  await first.say("one");
  await first.close();
  await (await startApp({ model, home })).say("two");
  for (const { messages } of model.requests.slice(1)) {
    expect(messages[2].tool_calls[0].id).toBe("call_g");
    expect(messages[2].reasoning_details).toEqual([
      { ...REASONING[0], text: "Let me think.", signature: "sig" },
      REASONING[3],
      REASONING[4],
    ]);
  }
  const other = await startApp({ home, model: fakeModel({ dialect: "openai" }) });
  await other.say("three");
  expect(other.model.last.text).not.toContain("reasoning_details");
});

test("a refused signature costs one retry, and stored rows stay as they are", async () => {
  const { model, say, entries } = await startApp();
  model.script({ reasoning: REASONING, ...call("now") });
  await say("one");
  const stored = entries();
  const refusal = failure(400, "Provider returned error", { metadata: { raw: "Thought signature is not valid" } });
  model.fallback = ({ text }) => (text.includes("reasoning_details") ? refusal : "fine");
  expect((await say("two")).reply).toBe("fine");
  await say("three");
  expect(model.requests.slice(2).map(({ text }) => text.includes("reasoning_details"))).toEqual([true, false, false]);
  expect(entries().slice(0, stored.length)).toEqual(stored);
});

test("no request carries half an emoji, from a clip, a user, a tool or the model", async () => {
  const long = defineTool({
    name: "long",
    description: "",
    schema: v.looseObject({}),
    effect: "read",
    run: () => `\ud83d${"😀".repeat(9000)}x`,
  });
  const { model, say } = await startApp({ tools: [long] });
  model.script({ text: "\udc00", calls: [{ name: "long", args: '{"a":"\ud83d"}' }] });
  await say("half \ud83d");
  expect(model.faults).toEqual([]);
  expect(Buffer.byteLength(model.last.last.content)).toBeLessThanOrEqual(16 * 1024);
  expect(model.last.last.content).toMatch(/😀\n\[… \d+ bytes left out …\]\n😀+/u);
});

const flagged = failure(403, "Your input was flagged", { metadata: { reasons: ["x"] } });

test("a turn refused for its content fails with the reason and is left out", async () => {
  const { model, say } = await startApp();
  model.fallback = ({ text }) => (text.includes("poison") ? flagged : "fine");
  await say("before");
  for (let tries = 0; tries < 2; tries++) await expect(say("poison")).rejects.toThrow(/flagged.*left out/);
  expect((await say("after")).reply).toBe("fine");
  expect(model.last.messages.slice(1).map(said)).toEqual(["before", "fine", "after"]);
});

test("when the provider turns against an earlier turn, only as much history goes as must", async () => {
  const { model, say } = await startApp();
  for (const text of ["oldest", "older", "poison", "newer"]) await say(text);
  model.fallback = ({ text }) => (text.includes("poison") ? flagged : "fine");
  await expect(say("first try")).rejects.toThrow("flagged");
  const { reply, outputs } = await say("second try");
  expect(reply).toBe("fine");
  expect(outputs[0].text).toContain("no longer see that part");
  expect(model.last.messages.slice(1).map(said)).toEqual(["oldest", "ok", "older", "ok", "second try"]);
});

test("an image is shown during its own turn only, and a text-only model gets a note", async () => {
  const { model, say, store } = await startApp();
  const attachments = [{ name: "cat.png", mime: "image/png", bytes: new Uint8Array([1, 2, 3]) }];
  await say("look", { attachments });
  expect(model.last.last.content[1].image_url.url).toBe("data:image/png;base64,AQID");
  expect(store.db.all("SELECT id FROM blobs")).toEqual([]);
  model.fallback = ({ text }) =>
    text.includes("image_url") ? failure(404, "No endpoints found that support image input") : "blind";
  await say("plain");
  expect(model.requests).toHaveLength(2);
  expect((await say("again", { attachments })).reply).toBe("blind");
  expect(said(model.last.last)).toContain("could not be shown the image");
});

test("a call that is stopped before it is sent costs nothing", async () => {
  const { model } = await startApp();
  const error = await failureOf(caller(model)(HI, { signal: AbortSignal.abort() }));
  expect([error.usage, model.requests]).toEqual([undefined, []]);
});
