import { expect, test } from "bun:test";
import { OpenAI } from "openai";
import { ResponsesAssembly } from "../../src/model/responses/assembly.ts";
import { startApp } from "../support/app.ts";
import { seal } from "../support/fake-protocol.ts";
import { fakeResponses, responseEvents } from "../support/fake-responses.ts";
import { caller, failureOf, HI, readsAnyReply, survivesAnyValue } from "../support/readers.ts";

const ADD = { name: "add", args: { a: 1, b: 2 } };
const refused = (message, param) => ({ status: 400, error: { type: "invalid_request_error", message, param } });
const failed = (error) => ({ type: "response.failed", response: { status: "failed", output: [], error } });

test("the official client reads the fake's stream", async () => {
  const model = fakeResponses();
  model.script({ thought: "hm", text: "Let me add those.", calls: [ADD] });
  const stream = new OpenAI({ baseURL: model.url, apiKey: "k" }).responses.stream({ model: "m", input: [] });
  const snapshots = {};
  stream.on("response.output_text.delta", ({ snapshot }) => (snapshots.text = snapshot));
  stream.on("response.function_call_arguments.delta", ({ snapshot }) => (snapshots.args = snapshot));
  const { output } = await stream.finalResponse();
  expect(snapshots).toEqual({ text: "Let me add those.", args: '{"a":1,"b":2}' });
  expect(output.map(({ type }) => type)).toEqual(["reasoning", "message", "function_call"]);
});

test("a request stores nothing, names its cache and a pseudonym, and leaves tools lenient", async () => {
  const { model, say, session } = await startApp({ model: fakeResponses(), env: { ATHENA_REASONING: "high" } });
  await say("hi");
  expect(model.last).toMatchObject({
    store: false,
    include: ["reasoning.encrypted_content"],
    instructions: expect.stringContaining("Athena"),
    prompt_cache_key: session.id,
    safety_identifier: expect.stringMatching(/^[0-9a-f]{32}$/),
    reasoning: { effort: "high" },
  });
  expect(new Set(model.last.tools.map(({ strict }) => strict))).toEqual(new Set([false]));
});

test("a reply's items go back unchanged and in their order, each text with its phase", async () => {
  const { model, say, entries } = await startApp({ model: fakeResponses() });
  const parts = [{ thought: "a" }, { text: "One.\n\nTwo.", phase: "commentary" }, ADD, { thought: "b" }, ADD];
  let sent;
  const edit = (events) => ((sent = events.at(-1).response.output), events);
  model.script({ parts: [...parts, { text: "Three.", phase: "final_answer" }], edit });
  await say("hi");
  expect(sent).toMatchObject(model.last.input.slice(1, -2));
  expect(model.last.input[2].phase).toBe("commentary");
  expect(model.last.input[1].encrypted_content).toBe(seal("local", sent[0].id));
  expect(JSON.stringify(entries()[1].reasoning)).not.toMatch(/One|Three|"a\\"/);
});

test("a thought that cannot be read again, or that led to nothing, stays behind", async () => {
  const { model, say } = await startApp({ model: fakeResponses() });
  const edit = (events) => JSON.parse(JSON.stringify(events).replaceAll(/"sealed-\w+"/g, "null"));
  model.script(
    { thought: "a", text: "one", edit },
    { parts: [{ text: "two" }, { thought: "b" }], finish: "max_output_tokens" },
  );
  for (const text of ["a", "b", "c"]) await say(text);
  expect(model.last.input.map(({ type }) => type)).toEqual(Array(5).fill("message"));
  expect(model.last.input[1]).toEqual({ type: "message", role: "assistant", content: "one" });
});

test("an image goes as a data address", async () => {
  const model = fakeResponses();
  await caller(model)([{ ...HI[0], images: [{ mime: "image/png", bytes: new Uint8Array([1, 2, 3]) }] }]);
  expect(model.last.input[0].content[1]).toMatchObject({ image_url: "data:image/png;base64,AQID" });
});

test("tokens are counted by kind", async () => {
  const model = fakeResponses();
  const input_tokens_details = { cached_tokens: 60, cache_write_tokens: 30 };
  const counts = { input_tokens: 100, output_tokens: 40 };
  model.script({
    text: "x",
    usage: { ...counts, input_tokens_details, output_tokens_details: { reasoning_tokens: 25 } },
  });
  const { usage } = await caller(model)();
  expect(usage).toMatchObject({ ...counts, cached_input_tokens: 60, cache_write_tokens: 30, reasoning_tokens: 25 });
});

test("a model that must think is set low, and one that cannot is not asked again", async () => {
  const model = fakeResponses();
  const call = caller(model);
  model.script(refused("Unsupported value: 'none' is not supported with this model.", "reasoning.effort"));
  await call(HI, { effort: "off" });
  model.script(
    refused("Unsupported parameter: 'reasoning.effort' is not supported with this model."),
    refused("Encrypted content is not supported with this model.", "include"),
  );
  for (const effort of ["high", "low"]) await call(HI, { effort, model: "plain" });
  const efforts = model.requests.map(({ reasoning }) => reasoning?.effort);
  expect(efforts).toEqual(["none", "low", "high", undefined, undefined, undefined]);
  expect(model.last.include).toBeUndefined();
});

test("reasoning that the provider no longer takes is dropped, and the chat goes on", async () => {
  const { model, say } = await startApp({ model: fakeResponses(), env: { ATHENA_REASONING: "low" } });
  model.script(
    { thought: "a", text: "one" },
    refused("The encrypted content for item rs_1 could not be verified."),
    "two",
  );
  await say("a");
  expect((await say("b")).reply).toBe("two");
  expect(model.last.text).not.toMatch(/sealed|msg_/);
  expect(model.last).toMatchObject({ reasoning: { effort: "low" }, include: [expect.any(String)] });
});

test.each([
  ["a refusal is the reply", { parts: [{ refusal: "I can't." }] }, { text: "I can't.", finishReason: "stop" }],
  ["a text is cut", { text: "Once", finish: "max_output_tokens" }, { text: "Once", finishReason: "length" }],
  [
    "a call is cut",
    { calls: [{ name: "add", args: '{"a":' }], finish: "max_output_tokens" },
    { calls: [{ broken: "cut" }] },
  ],
  ["the connection stays open after the end", { text: "x", end: "hang" }, { text: "x" }],
  [
    "the body is not streamed",
    (request) => Response.json(responseEvents({ thought: "a", text: "x", calls: [ADD] }, request).at(-1).response),
    { text: "x", calls: [{ name: "add" }], reasoning: { protocol: "responses" }, usage: { input_tokens: 100 } },
  ],
])("a reply is read when %s", async (_name, answer, reply) => {
  const model = fakeResponses();
  model.script(answer);
  expect(await caller(model)()).toMatchObject(reply);
});

test.each([
  ["credit", { status: 429, error: { code: "insufficient_quota", message: "You exceeded your current quota." } }],
  ["overflow", refused("Your input exceeds the context window of this model.", "input")],
  ["passing", { status: 503, error: { type: "server_error", message: "The engine is currently overloaded." } }],
  ["credit", { type: "error", error: { code: "insufficient_quota", message: "You exceeded your current quota." } }],
  ["passing", { type: "error", code: "rate_limit_exceeded", message: "Slow down.", param: null }],
  ["overflow", failed({ code: "context_length_exceeded", message: "Your input is too large." })],
  ["passing", failed({ code: "server_is_overloaded", message: "Our servers are overloaded." })],
  ["refused", failed({ code: "invalid_prompt", message: "We have limited access to this content." })],
  ["passing", failed(null)],
])("an error before any output is free, and its fault is %s (%#)", async (fault, error) => {
  const model = fakeResponses();
  model.fallback = error.status ? error : { edit: ([created]) => [created, error] };
  expect(await failureOf(caller(model)())).toMatchObject({ fault, usage: undefined });
});

test.each([
  ["passing", { edit: (events) => events.slice(0, -3) }],
  ["passing", { edit: (events) => [...events.slice(0, -3), failed({ code: "server_error", message: "boom" })] }],
  ["refused", { finish: "content_filter", usage: { output_tokens: 900 } }],
])("a reply that fails halfway is %s, and is charged for (%#)", async (fault, ending) => {
  const model = fakeResponses();
  model.script({ calls: [{ name: "write", args: { text: "word ".repeat(800) } }], ...ending });
  const error = await failureOf(caller(model)());
  expect(error.fault).toBe(fault);
  expect(error.usage.output_tokens).toBeGreaterThan(500);
});

test.each([
  [10, "length"],
  [11, "stop"],
])("a completed reply of ten tokens under a cap of %d ends in %s", (cap, finishReason) => {
  const assembly = new ResponsesAssembly(cap);
  for (const event of responseEvents({ text: "Once" }, {})) assembly.add(JSON.stringify(event));
  expect(assembly.finish().finishReason).toBe(finishReason);
});

test("any reply is read however it is cut", () => readsAnyReply(ResponsesAssembly, responseEvents, 1));
test("no value in a stream breaks the reader", () => survivesAnyValue(ResponsesAssembly, responseEvents));
