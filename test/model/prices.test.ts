import { expect, test } from "bun:test";
import { startApp } from "../support/app.ts";
import { delta, fakeModel } from "../support/fake-model.ts";

const ROOMY = { ATHENA_COMPACT_TOKENS: "99000000", ATHENA_CONTEXT_TOKENS: "99000000" };
const uncosted = (env) => startApp({ model: fakeModel({ dialect: "openai" }), env });
const using = (usage) => ({ chunks: [delta({ content: "x" }, "stop"), { choices: [], usage }, "[DONE]"] });
const TOKENS = { prompt_tokens: 100_000, completion_tokens: 10_000 };

test.each([
  ["the setting", { AGENT_MODEL: "gpt-4o", ATHENA_MODEL_PRICE: "$1, 2.5" }, TOKENS, 0.125],
  ["the table", { AGENT_MODEL: "gpt-4o" }, TOKENS, 0.35],
  ["the table, by a gateway's name", { AGENT_MODEL: "anthropic/claude-sonnet-5" }, TOKENS, 0.3],
  [
    "the cached price",
    { AGENT_MODEL: "gpt-4o" },
    { ...TOKENS, prompt_tokens_details: { cached_tokens: 80_000 } },
    0.25,
  ],
  ["DeepSeek's cache field", { AGENT_MODEL: "gpt-4o" }, { ...TOKENS, prompt_cache_hit_tokens: 80_000 }, 0.25],
  ["thinking that only the total counts", { AGENT_MODEL: "gpt-4o" }, { ...TOKENS, total_tokens: 120_000 }, 0.45],
  ["parts larger than their whole", { AGENT_MODEL: "gpt-4o" }, { ...TOKENS, prompt_cache_hit_tokens: 9e9 }, 0.225],
  ["nothing, on one's own machine", {}, TOKENS, 0],
  ["nothing, for Ollama's copy of a listed model", { AGENT_MODEL: "deepseek-r1:7b" }, TOKENS, 0],
  ["a frontier model's price, behind a key", { ATHENA_MODEL_KEY: "its-own-key" }, TOKENS, 1.5],
])("with no reported cost, a call is charged by %s", async (_name, env, usage, usd) => {
  const { model, say, engine, user } = await uncosted(env);
  model.script(using(usage));
  const { run } = await say("hi");
  expect(run.cost_usd).toBeNull();
  expect(run.estimated_usd).toBeCloseTo(usd, 6);
  expect(engine.budget.standing(user).user.spent).toBeCloseTo(usd, 6);
});

test("at $2.50 and $10 a million, the budget stops at a bill of $5", async () => {
  const { model, say } = await uncosted({ ...ROOMY, AGENT_MODEL: "gpt-4o" });
  model.fallback = using({ prompt_tokens: 100_000, completion_tokens: 25_000 });
  for (let turn = 0; turn < 10; turn++) await say("more");
  await expect(say("more")).rejects.toMatchObject({ code: "limit" });
});

test("the owner is told once that a price is a guess, whoever's call it was", async () => {
  const { guest, entries } = await uncosted({ ATHENA_MODEL_KEY: "its-own-key" });
  for (const text of ["one", "two"]) expect((await guest().say(text)).outputs).toEqual([]);
  expect(entries().map(({ content }) => content)).toEqual([expect.stringMatching(/local.*ATHENA_MODEL_PRICE/)]);
});

test("a stream that breaks off after using up the budget is not tried again", async () => {
  const { model, say } = await startApp();
  model.fallback = { chunks: [delta({ content: "half" }), { choices: [], usage: { ...TOKENS, cost: 6 } }] };
  expect((await say("hi")).run).toMatchObject({ status: "limit", cost_usd: 6 });
  expect(model.requests).toHaveLength(1);
});

test("an unlisted model's call that was cut short is charged at its last rate", async () => {
  const { model, say, store } = await startApp({ env: { AGENT_MODEL: "new/unlisted" } });
  model.script({ text: "one", inputTokens: 990, cost: 1 }, { chunks: [delta({ content: "half" })] }, "two");
  await say("a");
  await say("b");
  const [, cut] = store.db.all("SELECT tokens, cost_usd, charged_usd FROM spend");
  expect(cut.cost_usd).toBeNull();
  expect(cut.charged_usd).toBeCloseTo(cut.tokens / 1000);
});

test("a window that the server does not list comes from the table", async () => {
  const { provider } = await uncosted({});
  expect(await provider.window("claude-opus-5-5")).toBe(1_000_000);
});

test("a price that is not two amounts is refused", async () => {
  for (const price of ["2.5", "2,5,10", "-1,2", "a,b"])
    await expect(uncosted({ ATHENA_MODEL_PRICE: price })).rejects.toThrow("IN,OUT");
});
