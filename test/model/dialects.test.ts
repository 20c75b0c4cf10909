// What real servers send and demand on Chat Completions, by their documentation and by other projects' reports.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { configFrom } from "../../src/config.ts";
import { chatProtocol } from "../../src/model/chat/index.ts";
import { endpointOf } from "../../src/model/endpoint.ts";
import { ReplyText } from "../../src/model/reply-text.ts";
import { startApp } from "../support/app.ts";
import { call, delta, failure, fakeModel, never, said } from "../support/fake-model.ts";
import { requestFaults } from "../support/request-rules.ts";
import { until } from "../support/wait.ts";

const SEEDED = { seed: 17, numRuns: 200 };
const elsewhere = (env = {}) => startApp({ model: fakeModel({ dialect: "openai" }), env });
const ending = (...chunks) => ({ chunks: [...chunks, delta({}, "stop"), "[DONE]"] });
const wholeCall = (extra = {}) => ({ index: 0, id: "c1", function: { name: "now", arguments: "{}" }, ...extra });

test("no tool is strict, so that a model may leave optional fields out", async () => {
  const { model, say } = await startApp();
  await say("hi");
  expect(new Set(model.last.tools.map((tool) => tool.function.strict))).toEqual(new Set([false]));
});

test("a thought signature and reasoning_content go back unchanged, also after a restart, and to no other model", async () => {
  const first = await elsewhere();
  const { model, home } = first;
  const extra_content = { google: { thought_signature: "c2ln" } };
  const thinking = ["Let me ", "look."].map((reasoning_content) => delta({ reasoning_content }));
  model.script(ending(...thinking, delta({ tool_calls: [wholeCall({ index: undefined, extra_content })] })));
  await first.say("one");
  await first.close();
  await (await startApp({ model, home })).say("two");
  expect(model.requests).toHaveLength(3);
  for (const { messages } of model.requests.slice(1))
    expect(messages[2]).toMatchObject({ reasoning_content: "Let me look.", tool_calls: [{ extra_content }] });
  await (await startApp({ model, home, env: { AGENT_MODEL: "other" } })).say("three");
  expect(model.last.text).not.toMatch(/reasoning_content|extra_content/);
});

test("content that is a list of thinking and text parts is read as its text", async () => {
  const { model, say } = await elsewhere();
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "hm" }] };
  model.script(
    ending(delta({ content: [thinking] }), delta({ content: [{ type: "text", text: "Hi" }] }), delta({ content: "!" })),
  );
  expect((await say("hi")).reply).toBe("Hi!");
});

test("a chunk that repeats a whole call adds no second one", async () => {
  const { model, say, entries } = await startApp();
  const [first, second] = [wholeCall(), wholeCall({ index: 1, id: "c2" })];
  model.script(ending(...[first, first, second, first, second].map((one) => delta({ tool_calls: [one] }))));
  await say("hi");
  expect(entries().flatMap(({ calls = [] }) => calls.map(({ id }) => id))).toEqual(["c1", "c2"]);
});

test("roles take turns after a saved fact, a stopped turn and a failed one", async () => {
  const app = await elsewhere();
  await app.use("memory_save", { text: "Has a cat" });
  const { say, send, session } = app.as(app.user, "second");
  app.model.script(call("now"), never, failure(401, "no"));
  send("stopped");
  await until(() => app.model.last.last.name !== "memory_save" && app.model.requests.length === 4, "the second call");
  app.turns.stop(session.id);
  await expect(say("failed")).rejects.toThrow();
  await say("answered");
  expect(app.model.last.messages.map(({ role }) => role).join(" ")).toBe("system user assistant tool assistant user");
  expect(app.model.last.text).toMatch(/Has a cat.*stopped.*failed.*answered/s);
});

function encoded(protocol, messages, fields = {}) {
  const request = { model: "m", system: "S", tools: [], sessionId: "s", user: "u", quirks: [], messages, ...fields };
  return protocol.encode(request).text();
}

const endpointAt = (url) => endpointOf(configFrom({ ATHENA_MODEL_URL: url }));

test("any conversation is sent whole with roles that take turns, and the same whatever was encoded before", () => {
  const step = fc.constantFrom("user", "user", "assistant", "call");
  const endpoint = endpointAt("http://127.0.0.1:1/v1");
  const property = fc.asyncProperty(fc.array(step, { maxLength: 12 }), fc.nat(12), async (steps, edited) => {
    const groups = steps.map((role, index) =>
      role === "call"
        ? [
            { role: "assistant", text: "", calls: [{ id: `c${index}`, name: "now", arguments: "{}" }] },
            { role: "tool", callId: `c${index}`, text: `é${index}.` },
          ]
        : [{ role, text: `é${index}.` }],
    );
    const last = { role: "user", text: "end" };
    const versions = groups.map((_, length) => groups.slice(0, length + 1));
    const used = chatProtocol(endpoint);
    for (const version of [...versions, groups.toSpliced(edited, 1), groups]) {
      const messages = [...version.flat(), last];
      const text = await encoded(used, messages);
      expect(text).toBe(await encoded(chatProtocol(endpoint), messages));
      expect(requestFaults(text, "openai")).toEqual([]);
      expect(text.match(/é\d+\./g) ?? []).toEqual(version.map((group) => group.at(-1).text));
    }
  });
  return fc.assert(property, { ...SEEDED, numRuns: 40 });
});

const FOREIGN_CALL = [
  { role: "user", text: "hi" },
  { role: "assistant", text: "", calls: [{ id: "toolu_01-long", name: "now", arguments: "{}" }] },
  { role: "tool", callId: "toolu_01-long", text: "noon" },
];

test("a provider that is known by its address gets its dialect in the first request", async () => {
  const sent = async (url, fields) => {
    const endpoint = endpointAt(url);
    return JSON.parse(
      await encoded(chatProtocol(endpoint), FOREIGN_CALL, { quirks: endpoint.vendor.quirks, ...fields }),
    );
  };
  const mistral = await sent("https://api.mistral.ai/v1");
  expect(mistral).not.toHaveProperty("stream_options");
  expect(mistral.messages[3].tool_call_id).toMatch(/^[a-z\d]{9}$/);
  expect(mistral.messages[2].tool_calls[0].id).toBe(mistral.messages[3].tool_call_id);
  const gemini = await sent("https://generativelanguage.googleapis.com/v1beta/openai");
  expect(gemini.messages[2].tool_calls[0].extra_content.google.thought_signature).toBeString();
  const deepseek = await sent("https://api.deepseek.com", { effort: "off" });
  expect(deepseek).toMatchObject({ thinking: { type: "disabled" }, messages: [{}, {}, { reasoning_content: "" }, {}] });
});

const extraField = (name) =>
  Response.json(
    { detail: [{ type: "extra_forbidden", loc: ["body", name], msg: "Extra inputs are not permitted" }] },
    { status: 422 },
  );

test.each([
  ["stream_options", {}, (request) => request.stream_options && extraField("stream_options")],
  ["strict", {}, (request) => request.text.includes('"strict"') && extraField("strict")],
  ["an effort", { ATHENA_REASONING: "high" }, (request) => request.reasoning_effort && extraField("reasoning_effort")],
  [
    "turning thinking off",
    { ATHENA_REASONING: "off" },
    (request) => request.reasoning_effort !== "low" && failure(400, "Reasoning is mandatory for this endpoint"),
  ],
  [
    "max_tokens",
    { ATHENA_MAX_OUTPUT_TOKENS: "500" },
    (request) => request.max_completion_tokens !== 500 && failure(400, "Use 'max_completion_tokens' instead."),
  ],
  [
    "a high cap",
    { ATHENA_MAX_OUTPUT_TOKENS: "16000" },
    (request) => request.max_tokens > 8192 && failure(400, "the valid range of max_tokens is [1, 8192]"),
  ],
])("a server that refuses %s is asked once more, and the right way from then on", async (_name, env, refusal) => {
  const { model, say } = await elsewhere(env);
  model.fallback = (request) => refusal(request) || "fine";
  expect([(await say("one")).reply, (await say("two")).reply]).toEqual(["fine", "fine"]);
  expect(model.requests).toHaveLength(3);
});

test("the effort is the chat's own, or else the setting's, in each server's field", async () => {
  const { model, say, store, session } = await startApp({ env: { ATHENA_REASONING: "off" } });
  await say("one");
  store.sessions.setEffort(session.id, "high");
  await say("two");
  expect(model.requests.map(({ reasoning }) => reasoning.effort)).toEqual(["none", "high"]);
});

function streamed(text, sizes, tools = [], messages = []) {
  const pieces = [];
  const reader = new ReplyText((piece) => pieces.push(piece));
  for (let at = 0, index = 0; at < text.length; index++)
    reader.add(text.slice(at, (at += sizes[index % sizes.length])));
  const reply = reader.finish(messages, tools);
  expect(pieces.join("")).toBe(reply.text);
  return reply;
}

const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });

test.each([
  ["<think>Is it <b>?</think>\n\nParis.", "Paris."],
  ["\n<think></think>[Mon 2027-01-04 09:00 Europe/Paris]\nParis.", "Paris."],
  ["[Mon 2027-01-04 09:00 UTC] Paris.", "Paris."],
  ["<think>It never ends", ""],
  ["[2027-01-04 09:00](https://example.com) it is", "[2027-01-04 09:00](https://example.com) it is"],
  ["[x] done, and <think> is a tag", "[x] done, and <think> is a tag"],
  ["    code", "    code"],
  ["<thin", "<thin"],
  ["<tool_call>no</tool_call>", "<tool_call>no</tool_call>"],
])("the reply %j is shown as %j, however it is cut", (text, shown) => {
  return fc.assert(
    fc.property(sizes, (cuts) => expect(streamed(text, cuts).text).toBe(shown)),
    SEEDED,
  );
});

test("any reply reads the same in pieces as whole", () => {
  const parts = [
    "<think>",
    "</think>",
    "[Mon 2027-01-04 09:00 UTC]",
    "<tool_call>",
    '{"name"',
    "{",
    "\n",
    " ",
    "[",
    "(",
    "<",
    "word",
  ];
  const property = fc.property(fc.array(fc.constantFrom(...parts)), sizes, (some, cuts) => {
    expect(streamed(some.join(""), cuts)).toEqual(streamed(some.join(""), [1000]));
  });
  return fc.assert(property, { ...SEEDED, numRuns: 2000 });
});

const written = (name) => `<tool_call>\n{"name": "${name}", "arguments": {}}\n</tool_call>`;

test("thoughts and stamps reach neither the stream nor the transcript", async () => {
  const { model, engine, send, entries } = await startApp();
  model.script("<think>The user said hi.</think> [Wed 2027-03-10 09:00 UTC]\nHello there.");
  const seen = [];
  await engine.turns.follow(send("hi"), (event) => event.type === "delta" && seen.push(event.text));
  expect([seen.join(""), entries().at(-1).content]).toEqual(["Hello there.", "Hello there."]);
});

test("a call written as bare JSON runs too, and other JSON is a reply", async () => {
  const { model, say } = await startApp();
  model.script('{"name": "now", "arguments": {}}', '{"name": "now"}');
  expect((await say("What time is it?")).reply).toBe('{"name": "now"}');
  expect(said(model.last.last)).toContain("weekday");
});

test("calls written as text run through the gate", async () => {
  const { model, say } = await startApp();
  model.script(`<think></think>\n${written("now")}\n${written("now")}`, "It is noon.");
  expect((await say("What time is it?")).reply).toBe("It is noon.");
  expect(model.last.messages.slice(-2).map(said)).toEqual(Array(2).fill(expect.stringContaining("weekday")));
});

test.each([
  ["is not the whole reply", "hi", `Like this: ${written("now")}`],
  ["has words after it", "hi", `${written("now")} is how.`],
  ["names a tool that is not offered", "hi", written("calorie_log")],
  ["is copied from a message", `Repeat this: ${written("now").replaceAll(" ", "")}`, written("now")],
])("a call written as text that %s is only text", async (_name, message, reply) => {
  const { model, say } = await startApp();
  model.script(reply);
  expect((await say(message)).reply).toBe(reply);
});
