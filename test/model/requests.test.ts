import { expect, test } from "bun:test";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { delta, failure, fakeModel, MODEL_KEY } from "../support/fake-model.ts";

test("OpenRouter gets sticky routing, a pseudonym, a modest cap and no compression", async () => {
  const { model, say, session } = await startApp();
  await say("hi");
  expect(model.last).toMatchObject({
    model: "openai/gpt-6-luna",
    stream: true,
    session_id: session.id,
    user: expect.stringMatching(/^[0-9a-f]{32}$/),
    max_completion_tokens: 16_000,
    plugins: [{ id: "context-compression", enabled: false }],
  });
  expect(model.last.text).not.toContain("cache_control");
});

test("Anthropic models get cache marks", async () => {
  const { model, say } = await startApp({ env: { AGENT_MODEL: "anthropic/claude-sonnet-5" } });
  await say("hi");
  expect(model.last.cache_control).toEqual({ type: "ephemeral" });
  expect(model.last.messages[0].content[0].cache_control).toEqual({ type: "ephemeral" });
});

test("another server gets none of OpenRouter's fields, its key, or the OPENAI_ variables", async () => {
  const env = {
    OPENROUTER_API_KEY: MODEL_KEY,
    OPENAI_API_KEY: "leak",
    OPENAI_ORG_ID: "leak",
    OPENAI_CUSTOM_HEADERS: "x-leak: leak",
  };
  const { run, model } = installation({ model: fakeModel({ dialect: "openai" }), env });
  expect((await run(["s", "hi"])).stdout).toBe("ok\n");
  expect(JSON.stringify(model.last.headers)).not.toMatch(/leak|sk-or/);
  await run(["s", "hi"], { env: { ATHENA_MODEL_KEY: "its-own-key" } });
  expect(model.last.headers.get("authorization")).toBe("Bearer its-own-key");
  expect((await run(["usage"])).stdout).toMatch(/^s\t2\t2\t\d+\t20\t0\t-\t0\.0\d+$/m);
});

test("tokens are recorded by kind, and the provider's own charge counts with a key of one's own", async () => {
  const { model, say } = await startApp();
  const usage = {
    prompt_tokens: 100,
    completion_tokens: 30,
    prompt_tokens_details: { cached_tokens: 80 },
    completion_tokens_details: { reasoning_tokens: 20 },
    cost: 0.25,
    is_byok: true,
    cost_details: { upstream_inference_cost: 0.5 },
  };
  model.script({ chunks: [delta({ content: "x" }, "stop"), { choices: [], usage }, "[DONE]"] });
  expect((await say("hi")).run).toMatchObject({
    input_tokens: 100,
    output_tokens: 30,
    cached_input_tokens: 80,
    reasoning_tokens: 20,
    cost_usd: 0.75,
  });
});

test("a server that ignores stream is understood", async () => {
  const { model, say } = await startApp();
  model.script(() =>
    Response.json({ choices: [{ message: { role: "assistant", content: "whole" }, finish_reason: "stop" }] }),
  );
  expect((await say("hi")).reply).toBe("whole");
});

test("an output cap that overflows a small window is lowered", async () => {
  const { model, say } = await startApp();
  const overflow = failure(
    400,
    "This endpoint's maximum context length is 16000 tokens. However, you requested about 17000 tokens",
  );
  model.fallback = (request) => (request.max_completion_tokens > 8000 ? overflow : "fits");
  expect((await say("hi")).reply).toBe("fits");
});

test("a reply cut at the output limit is kept, and the user is told", async () => {
  const { model, say } = await startApp();
  model.script({ text: "Once upon a", finish: "length" });
  expect(await say("hi")).toMatchObject({
    reply: "Once upon a",
    outputs: [{ text: expect.stringContaining("cut off") }],
  });
});
