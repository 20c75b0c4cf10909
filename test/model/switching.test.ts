import { expect, test } from "bun:test";
import { OpenAI } from "openai";
import { configFrom } from "../../src/config.ts";
import { endpointOf } from "../../src/model/endpoint.ts";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { fakeAnthropic } from "../support/fake-anthropic.ts";
import { failure, fakeModel, never } from "../support/fake-model.ts";
import { fakeResponses } from "../support/fake-responses.ts";
import { until } from "../support/wait.ts";

const APIS = ["chat", "responses", "messages"];
const DIRECTIONS = APIS.flatMap((from) => APIS.filter((to) => to !== from).map((to) => [from, to]));
/** Too long for Responses, and with characters that Messages refuses. */
const AWKWARD_ID = `functions.add:${"0".repeat(60)}`;

/** All three at one address, so that only the protocol tells them apart. */
function server() {
  const chat = fakeModel({ dialect: "openai" });
  return { chat, responses: fakeResponses(chat), messages: fakeAnthropic(chat) };
}

/** A thought, a text and two calls, for any of the fakes. */
const thinksAndAdds = (thought, id) => ({
  thought,
  reasoning: [{ type: "reasoning.encrypted", data: thought }],
  text: "Adding.",
  calls: [
    { name: "add", args: { a: 4000, b: 321 }, id },
    { name: "add", args: { a: 1, b: 1 } },
  ],
});

test("the official client reads the chat fake's stream", async () => {
  const { chat } = server();
  chat.script(thinksAndAdds("hm"));
  const { choices } = await new OpenAI({ baseURL: chat.url, apiKey: "k" }).chat.completions
    .stream({ model: "m", messages: [{ role: "user", content: "hi" }] })
    .finalChatCompletion();
  const tool_calls = ['{"a":4000,"b":321}', '{"a":1,"b":1}'].map((args) => ({ function: { arguments: args } }));
  expect(choices).toMatchObject([{ finish_reason: "tool_calls", message: { content: "Adding.", tool_calls } }]);
});

test.each([
  ["https://api.openai.com/v1", undefined, "responses"],
  ["https://api.anthropic.com", undefined, "messages"],
  ["https://api.anthropic.com/v1", undefined, "messages"],
  ["http://127.0.0.1:8080/v1", undefined, "chat"],
  ["https://api.openai.com/v1", "chat", "chat"],
  ["http://127.0.0.1:8080/v1", "messages", "messages"],
])("%s with ATHENA_MODEL_API=%s speaks %s", (url, setting, api) => {
  const env = { ATHENA_HOME: tempDir(), ATHENA_MODEL_URL: url, AGENT_MODEL: "m", ATHENA_MODEL_API: setting };
  expect(endpointOf(configFrom(env)).api).toBe(api);
});

test.each(APIS)("over %s, reasoning goes back after a restart, and only to the model that wrote it", async (api) => {
  const model = server()[api];
  const { run } = installation({ model });
  model.script(thinksAndAdds("my-thought"));
  const carried = [];
  for (const name of ["local", "local", "another", "local"]) {
    expect((await run(["s", "hi"], { env: { AGENT_MODEL: name } })).stdout).toEndWith("ok\n");
    expect(model.last.text).toContain("4321");
    carried.push(model.last.text.includes("my-thought"));
  }
  expect(carried).toEqual([true, true, false, true]);
});

test.each(DIRECTIONS)("a chat goes from %s to %s and back, and each sees only its own reasoning", async (from, to) => {
  const models = server();
  const home = tempDir();
  const turn = async (api, ...answers) => {
    const { say, close, model } = await startApp({ home, model: models[api] });
    model.script(...answers, `said over ${api}`);
    expect((await say("hi")).reply).toBe(`said over ${api}`);
    await close();
    return model.last.text;
  };
  await turn(from, thinksAndAdds("first-thought", AWKWARD_ID));
  const away = await turn(to, thinksAndAdds("second-thought"));
  expect(away.match(/\w+-thought|said over \w+/g)).toEqual([`said over ${from}`, "second-thought"]);
  const back = await turn(from);
  expect(back.match(/\w+-thought/g)).toEqual(["first-thought"]);
  expect(back.match(/"4321"/g)).toHaveLength(2);
});

test.each(DIRECTIONS)("a turn killed over %s after its tools ran is finished over %s", async (from, to) => {
  const models = server();
  const { serve, query } = installation({ model: models.chat, env: { ATHENA_REASONING: "low" } });
  models[from].script(thinksAndAdds("my-thought", AWKWARD_ID), never);
  // The chat fake refuses an effort.
  const over = (api) => ({ env: { ATHENA_MODEL_API: api, ...(api === "chat" && { ATHENA_REASONING: undefined }) } });
  const killed = await serve(over(from));
  const id = await killed.api.newSession();
  const key = { "idempotency-key": "once" };
  killed.api.say(id, "hi", key).catch(() => {});
  await until(() => models[from].requests.length === 2, "the results to be sent");
  await killed.kill();
  expect((await (await serve(over(to))).api.say(id, "hi", key)).body.reply).toBe("ok");
  expect(models[to].last.text).toContain('"4321"');
  expect(models[to].last.text).not.toContain("my-thought");
  expect(query("SELECT content FROM messages WHERE role = 'tool'")).toHaveLength(2);
});

test.each(APIS)("over %s, a fallback model finishes a turn that an overloaded one began", async (api) => {
  const { model, say } = await startApp({ model: server()[api], env: { ATHENA_FALLBACK_MODELS: "spare" } });
  model.script(thinksAndAdds("my-thought"));
  const overloaded = { ...failure(529, "Overloaded"), headers: { "retry-after": "0.001" } };
  model.fallback = (request) => (request.model === "spare" ? "from the spare" : overloaded);
  expect((await say("hi")).reply).toBe("from the spare");
  expect(model.last.text).toContain('"4321"');
  expect(model.last.text).not.toContain("my-thought");
});

const USE_RESPONSES = failure(
  400,
  "Function tools are not supported for this model in /v1/chat/completions. Please use /v1/responses instead.",
);

test("a chat server that sends tools to /v1/responses is asked there from then on", async () => {
  const { chat, responses } = server();
  const { say } = await startApp({ model: chat });
  chat.fallback = USE_RESPONSES;
  responses.script(thinksAndAdds("my-thought"), "one", "two");
  expect([(await say("a")).reply, (await say("b")).reply]).toEqual(["one", "two"]);
  expect(chat.requests).toHaveLength(1);
  expect(responses.last.text).toContain("my-thought");
});

test("a protocol that the owner chose is kept, and the refusal is shown", async () => {
  const { chat, responses } = server();
  const { say } = await startApp({ model: chat, env: { ATHENA_MODEL_API: "chat" } });
  chat.fallback = USE_RESPONSES;
  await expect(say("a")).rejects.toThrow("/v1/responses");
  expect(responses.requests).toBeEmpty();
});
