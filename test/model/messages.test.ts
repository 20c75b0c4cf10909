import { expect, test } from "bun:test";
import { Anthropic } from "@anthropic-ai/sdk";
import { MessagesAssembly } from "../../src/model/messages/assembly.ts";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { fakeAnthropic, messageEvents } from "../support/fake-anthropic.ts";
import { seal } from "../support/fake-protocol.ts";
import { caller, failureOf, HI, readsAnyReply, survivesAnyValue } from "../support/readers.ts";

const ADD = { name: "add", args: { a: 1, b: 2 } };
const MARK = { type: "ephemeral" };
const refused = (message) => ({ status: 400, error: { type: "invalid_request_error", message } });
const inStream = (type, message) => ({ edit: () => [{ type: "error", error: { type, message } }] });
const NOT_ADAPTIVE = refused("adaptive thinking is not supported on this model");

const official = (model) =>
  new Anthropic({ baseURL: new URL(model.url).origin, apiKey: "k" }).messages
    .stream({ model: "local", max_tokens: 99, messages: [{ role: "user", content: [{ type: "text", text: "hi" }] }] })
    .finalMessage();

test("a reply goes back as the official client reads it, and its results share one message", async () => {
  const { model, say, entries } = await startApp({ model: fakeAnthropic() });
  const calls = ["one", "two"].map((id) => ({ ...ADD, id }));
  const answer = {
    parts: [{ thought: "first" }, { redacted: true }, { text: "Adding." }, calls[0], { thought: "" }, calls[1]],
  };
  model.script(answer, answer);
  const { content, usage } = await official(model);
  expect(content[0]).toEqual({ type: "thinking", thinking: "first", signature: seal("local", "first") });
  expect(usage).toMatchObject({ input_tokens: 100, output_tokens: 10 });
  await say("hi");
  const [, reply, results] = model.last.messages;
  expect(reply.content).toEqual(JSON.parse(JSON.stringify(content)));
  expect(results.content).toEqual(calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: "3" })));
  expect(JSON.stringify(entries()[1].reasoning)).not.toContain("Adding");
});

test("chats share a cached prefix, and the mark at the end leaves the history as it was", async () => {
  const { model, say, as, user } = await startApp({ model: fakeAnthropic() });
  await say("one");
  await say("two");
  await as(user, "other").say("three");
  const [first, second, other] = model.requests;
  expect(first).toMatchObject({ cache_control: MARK, system: [{ cache_control: MARK }] });
  expect(second.text).toStartWith(first.text.slice(0, -2));
  expect([other.tools, other.system]).toEqual([first.tools, first.system]);
});

test("a server that refuses the moving mark keeps the other", async () => {
  const model = fakeAnthropic();
  model.script(refused("cache_control: Extra inputs are not permitted"));
  await caller(model)();
  expect([model.last.cache_control, model.last.system[0].cache_control]).toEqual([undefined, MARK]);
});

test.each([
  [undefined, [], {}],
  ["high", [], { thinking: { type: "adaptive" }, output_config: { effort: "high" } }],
  ["high", [NOT_ADAPTIVE], { thinking: { type: "enabled", budget_tokens: 8000 } }],
  ["low", [NOT_ADAPTIVE, refused("this model does not support thinking")], {}],
  ["off", [], { thinking: { type: "disabled" } }],
  ["off", [refused('"thinking.type.disabled" is not supported for this model')], { output_config: { effort: "low" } }],
])("the effort %s is put as the model takes it (%#)", async (effort, refusals, fields) => {
  const model = fakeAnthropic();
  const call = caller(model);
  model.script(...refusals);
  await call(HI, { effort });
  await call(HI, { effort });
  const { thinking, output_config } = model.last;
  expect({ thinking, output_config }).toEqual(fields);
  expect(model.requests).toHaveLength(refusals.length + 2);
});

test("a budget is left out where the cap is too small, or another model began the turn", async () => {
  const model = fakeAnthropic();
  const call = caller(model);
  model.script(NOT_ADAPTIVE, { thought: "hm", calls: [ADD] });
  const { text, calls, reasoning } = await call(HI, { effort: "low" });
  for (const writer of ["local", "another"]) {
    const reply = { role: "assistant", text, calls, reasoning: { ...reasoning, model: writer } };
    await call([...HI, reply, { role: "tool", callId: calls[0].id, text: "3" }], { effort: "low" });
  }
  model.script(NOT_ADAPTIVE);
  await caller(model, { ATHENA_MAX_OUTPUT_TOKENS: "1000" })(HI, { effort: "low" });
  const kinds = model.requests.map(({ thinking }) => thinking?.type);
  expect(kinds).toEqual(["adaptive", "enabled", "enabled", undefined, "adaptive", undefined]);
});

test("thinking that the provider no longer takes is dropped, and the model still thinks", async () => {
  const { model, say } = await startApp({ model: fakeAnthropic(), env: { ATHENA_REASONING: "low" } });
  model.script(
    { thought: "a", text: "one" },
    refused("messages.1.content.0: Invalid `signature` in `thinking` block"),
    "two",
  );
  await say("a");
  expect((await say("b")).reply).toBe("two");
  expect(model.last.text).not.toContain("sealed");
  expect(model.last.thinking).toEqual({ type: "adaptive" });
});

test("images, blank text and half a surrogate pair are put as the protocol takes them", async () => {
  const model = fakeAnthropic();
  const images = ["image/png", "image/bmp"].map((mime) => ({ mime, bytes: new Uint8Array([1, 2, 3]) }));
  const calls = [{ id: "c", name: "add", arguments: String.raw`{"a":"\ud83d"}` }];
  await caller(model)([
    { ...HI[0], images },
    { role: "assistant", text: "\n", calls },
    { role: "tool", callId: "c", text: "" },
  ]);
  expect(model.last.messages).toMatchObject([
    { content: [{ text: "hi" }, { source: { media_type: "image/png", data: "AQID" } }, { type: "text" }] },
    { content: [{ input: { a: "\ufffd" } }] },
    {},
  ]);
});

test("the input includes what was read from the cache and written to it", async () => {
  const model = fakeAnthropic();
  const cache = { cache_read_input_tokens: 900, cache_creation_input_tokens: 90 };
  model.script({
    text: "x",
    usage: { input_tokens: 10, ...cache, output_tokens: 40, output_tokens_details: { thinking_tokens: 25 } },
  });
  expect((await caller(model)()).usage).toMatchObject({
    input_tokens: 1000,
    cached_input_tokens: 900,
    cache_write_tokens: 90,
    output_tokens: 40,
    reasoning_tokens: 25,
  });
});

test.each([
  ["text", []],
  ["thought", [{ type: "error", error: { type: "overloaded_error", message: "Overloaded" } }]],
])("a %s that breaks off is charged for, whatever the first event counted", async (kind, ending) => {
  const model = fakeAnthropic();
  model.script({ [kind]: "word ".repeat(800), edit: (events) => [...events.slice(0, -4), ...ending] });
  const error = await failureOf(caller(model)());
  expect(error).toMatchObject({ fault: "passing", usage: { input_tokens: 100 } });
  expect(error.usage.output_tokens).toBeGreaterThan(500);
});

test("pings alone do not keep a call alive for ever", async () => {
  const model = fakeAnthropic();
  const pings = async function* () {
    for (;;) yield await Bun.sleep(10).then(() => 'event: ping\ndata: {"type":"ping"}\n\n');
  };
  model.script(() => new Response(pings(), { headers: { "content-type": "text/event-stream" } }));
  const error = await failureOf(caller(model, { ATHENA_MODEL_IDLE_SECS: "0.1" })());
  expect(error.detail).toContain("nothing arrived");
});

test.each([
  ["the cap is reached", { text: "Once", finish: "max_tokens" }, { text: "Once", finishReason: "length" }],
  ["the window is full", { text: "Once", finish: "model_context_window_exceeded" }, { finishReason: "length" }],
  ["a call is cut", { calls: [{ name: "add", args: '{"a":' }], finish: "max_tokens" }, { calls: [{ broken: "cut" }] }],
  ["a call has no arguments", { calls: [{ name: "now", args: "" }] }, { calls: [{ name: "now", arguments: "{}" }] }],
  ["the connection stays open after the end", { text: "x", end: "hang" }, { text: "x", finishReason: "stop" }],
])("a reply is read when %s", async (_name, answer, reply) => {
  const model = fakeAnthropic();
  model.script(answer);
  expect(await caller(model)()).toMatchObject(reply);
});

test("a body that is not streamed gives the same reply", async () => {
  const model = fakeAnthropic();
  model.fallback = { thought: "hm", text: "Adding.", calls: [{ ...ADD, id: "one" }] };
  const streamed = await caller(model)();
  model.script(Response.json(await official(model)));
  expect(await caller(model)()).toEqual({ ...streamed, raw: expect.anything() });
});

test.each([
  ["credit", refused("Your credit balance is too low to access the Anthropic API.")],
  ["credit", inStream("billing_error", "Payment is due.")],
  ["overflow", refused("prompt is too long: 210000 tokens > 200000 maximum")],
  ["overflow", { status: 413, error: { type: "request_too_large", message: "Request exceeds the maximum size" } }],
  ["passing", { status: 529, error: { type: "overloaded_error", message: "Overloaded" } }],
  ["passing", inStream("overloaded_error", "Overloaded")],
  ["passing", () => new Response("<html>gateway</html>")],
  ["refused", { text: "Well", finish: "refusal" }],
  ["key", { status: 401, error: { type: "authentication_error", message: "invalid x-api-key" } }],
  ["unknown_model", { status: 404, error: { type: "not_found_error", message: "model: local" } }],
  ["address", () => new Response("Not Found", { status: 404 })],
  ["unsupported", () => Response.json({ detail: "tools are not supported" }, { status: 400 })],
])("an error's fault is %s (%#)", async (fault, answer) => {
  const model = fakeAnthropic();
  model.fallback = answer;
  expect((await failureOf(caller(model)())).fault).toBe(fault);
});

test.each(["", "/", "/v1", "/v1/"])("the address may end in '%s'", async (ending) => {
  const model = fakeAnthropic();
  model.host.routes["/models"] = ({ url }) => Response.json({ data: [{ id: url }] });
  const call = caller(model, { ATHENA_MODEL_URL: new URL(model.url).origin + ending });
  expect(await call.client.models()).toMatchObject([{ id: `${model.url}/models` }]);
  expect((await call()).text).toBe("ok");
});

test("a server needs no key, and gets nothing that was meant for Claude Code", async () => {
  const env = {
    ANTHROPIC_API_KEY: "leak-0123456789",
    ANTHROPIC_AUTH_TOKEN: "leak-0123456789",
    ANTHROPIC_CUSTOM_HEADERS: "x-leak: leak",
    ANTHROPIC_PROFILE: "leak",
    ANTHROPIC_LOG: "debug",
  };
  const { run, model } = installation({ model: fakeAnthropic(), env });
  expect((await run(["s", "hi"])).stdout).toBe("ok\n");
  expect(JSON.stringify(model.last.headers)).not.toContain("leak");
  await run(["s", "hi"], { env: { ATHENA_MODEL_KEY: "its-own-key" } });
  expect(model.last.headers.get("authorization")).toBe("Bearer its-own-key");
});

test("any reply is read however it is cut", () => readsAnyReply(MessagesAssembly, messageEvents, 2));
test("no value in a stream breaks the reader", () => survivesAnyValue(MessagesAssembly, messageEvents));
