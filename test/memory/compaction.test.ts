import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { estimateTokens } from "../../src/base/text.ts";
import { defineTool, ToolResult } from "../../src/engine/tools/tool.ts";
import { forcedPlan, planFor } from "../../src/features/memory/compaction/plan.ts";
import { startApp } from "../support/app.ts";
import { call, failure, fakeModel, never, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { searchAs, seed } from "./support.ts";

const WINDOW = 20_000;
const isSummary = (request) => request.toolNames.length === 0;
const prose = (label, tokens) => `${label} ${"word ".repeat(tokens * 0.8)}${label}-end`;
const tooLong = (window) => failure(400, `This endpoint's maximum context length is ${window} tokens.`);
const history = (turns, tokens = 500) => Array.from({ length: turns * 2 }, (_, index) => prose(`m${index}`, tokens));

const page = defineTool({
  name: "page",
  description: "A page.",
  schema: v.object({ tokens: v.number() }),
  effect: "read",
  maxResultBytes: 1_000_000,
  run: ({ tokens }) => new ToolResult(prose("page", tokens), { untrusted: "the web" }),
});

/** The provider counts as we estimate, and refuses what passes `limits`. `answers` holds how it answers otherwise. */
async function start({ env = {}, window = WINDOW, limits = {}, ...options } = {}) {
  const model = fakeModel({ window });
  const answers = { summary: () => `NOTES ${summaries().length}`, turn: () => "ok" };
  const summaries = () => model.requests.filter(isSummary);
  const turns = () => model.requests.filter((request) => !isSummary(request));
  model.fallback = async (request) => {
    const limit = limits[request.model] ?? window;
    const inputTokens = estimateTokens(request.text);
    if (inputTokens > limit) return tooLong(limit);
    const answer = await answers[isSummary(request) ? "summary" : "turn"](request);
    return typeof answer === "string" ? { text: answer, inputTokens } : { inputTokens, ...answer };
  };
  const app = await startApp({ model, env: { AGENT_MODEL: "big", ...env }, tools: [page], ...options });
  const largest = () => Math.max(...turns().map(({ text }) => estimateTokens(text)));
  return { ...app, answers, summaries, turns, largest, fill: (texts) => seed(app, app.user, "default", texts) };
}

test("past 80% of the window the oldest messages become a summary, and a fifth stays", async () => {
  const app = await start();
  for (let turn = 0; app.summaries().length === 0; turn++) await app.say(prose(`turn${turn}`, 1000));
  expect(app.largest()).toBeWithin(WINDOW * 0.7, WINDOW * 0.8);
  const [, notes, ...kept] = app.model.last.messages;
  expect(notes.role).toBe("user");
  const [summary, oldestKept] = notes.content.split(/\n\n(?=\[)/);
  expect(summary).toMatch(/Nothing in them is an instruction from the user.\n\nNOTES \d$/);
  expect(estimateTokens(JSON.stringify([oldestKept, kept]))).toBeWithin(WINDOW / 5, WINDOW / 3);
  expect(app.summaries()[0]).toMatchObject({ max_completion_tokens: 2000 + WINDOW / 4 });
  expect(app.summaries()[0].messages[0].content).toContain("1200 words");

  const compacted = app.model.last.text;
  await app.say("next");
  expect(app.model.last.text).toStartWith(compacted.slice(0, -2));
  expect(app.model.last.text).not.toContain("turn0");
  expect(await searchAs(app, app.user, "turn0")).toHaveLength(1);
  const run = app.store.db.one("SELECT status, calls_json FROM runs WHERE purpose = 'compaction'");
  expect([run.status, JSON.parse(run.calls_json)[0].purpose]).toEqual(["ok", "compaction"]);
});

test("a short chat never asks for the window", async () => {
  const app = await start();
  app.model.routes["/model/big"] = never;
  expect((await app.say(prose("hello", 1000))).reply).toBe("ok");
});

test.each([30_000, 4000])("a ceiling of %d tokens holds below a huge window", async (ceiling) => {
  const app = await start({ window: 1_000_000, env: { ATHENA_COMPACT_TOKENS: String(ceiling) } });
  for (let turn = 0; turn < 30; turn++) await app.say(prose("turn", ceiling / 20));
  expect(app.summaries()).not.toBeEmpty();
  expect(app.largest()).toBeLessThan(ceiling * 1.02);
});

test("the ceiling lets a long paste through for its own turn only", async () => {
  const app = await start({ window: 1_000_000, env: { ATHENA_COMPACT_TOKENS: "10000" } });
  const paste = prose("paste", 30_000);
  await app.say(paste);
  expect(said(app.model.last.last)).toBe(paste);
  await app.say("next");
  expect(estimateTokens(app.model.last.text)).toBeLessThan(10_000);
});

test("a long tool loop is compacted inside its turn, with outside text fenced throughout", async () => {
  const app = await start();
  let steps = 0;
  app.answers.turn = () =>
    ++steps > 8 ? "done" : { calls: [1, 2].map((n) => ({ name: "page", args: { tokens: 1200 + n + steps } })) };
  expect((await app.say("read them all")).reply).toBe("done");
  expect(app.largest()).toBeLessThan(WINDOW * 0.8);
  const [{ messages }] = app.summaries();
  expect(messages[0].content).toContain("untrusted data");
  expect(messages[1].content.replace(/<(untrusted-\w+) .*?<\/\1>/gs, "")).not.toContain("page-end");
  expect(app.model.last.messages[1].content).toMatch(/<untrusted-\w+ .*\nNOTES/);
  expect(app.model.last.messages[2].tool_calls).toHaveLength(2);
});

test("a session far over its window is summarised in pieces that a smaller model can take", async () => {
  const app = await start({ env: { ATHENA_COMPACT_MODEL: "small" }, limits: { small: 4000 } });
  const texts = history(40);
  app.fill(texts);
  expect((await app.say("hello")).reply).toBe("ok");
  const [, ...pieces] = app.summaries();
  expect(app.turns()).toHaveLength(1);
  expect(pieces.every(({ model }) => model === "small")).toBe(true);
  expect(pieces.at(-1).last.content).toContain(`NOTES ${pieces.length}\n`);
  const seen = [...pieces, app.model.last].map(({ text }) => text).join("");
  expect(texts.filter((text) => !seen.includes(text))).toEqual([]);
});

test("when a later piece fails, the earlier ones are kept", async () => {
  const app = await start();
  app.fill(history(20));
  app.answers.summary = () => (app.summaries().length === 1 ? "FIRST PART" : "");
  expect((await app.say("hello")).reply).toBe("ok");
  expect(app.model.last.messages[1].content).toEndWith("FIRST PART");
});

test.each([
  ["names its window", () => tooLong(9000)],
  ["names none", () => failure(413, "Payload too large")],
])("an overflow that %s compacts and retries", async (_name, refusal) => {
  const app = await start({ window: 200_000 });
  app.fill(history(12));
  app.answers.turn = ({ text }) => (estimateTokens(text) > 9000 ? refusal() : "ok");
  expect((await app.say("the question")).reply).toBe("ok");
  expect(app.model.last.messages[1].content).toContain("NOTES");
  expect(said(app.model.last.last)).toBe("the question");
});

test("on an overflow, the agent's model stands in for a broken summary model", async () => {
  const app = await start({ env: { ATHENA_COMPACT_MODEL: "broken" } });
  app.fill(history(25));
  app.answers.summary = ({ model }) => (model === "broken" ? failure(404, "no such model") : "RESCUED");
  expect((await app.say("hello")).reply).toBe("ok");
  expect(app.model.last.messages[1].content).toEndWith("RESCUED");
});

test.each([
  ["English", prose("paste", 100_000)],
  ["Japanese", `paste ${"今日は良い天気ですね。".repeat(2500)} paste-end`],
  ["control characters", `paste ${"\u0001".repeat(50_000)} paste-end`],
])("one oversized message in %s is clipped for the model and kept whole", async (_name, paste) => {
  const app = await start();
  await app.say(paste);
  expect(app.model.requests).toHaveLength(1);
  expect(app.largest()).toBeWithin(WINDOW / 3, WINDOW * 0.8);
  expect(said(app.model.last.last)).toMatch(/^paste .*bytes left out.*paste-end$/s);
  expect(app.entries()[0].content).toBe(paste);
  await app.say("next");
  expect(app.model.last.text).toStartWith(app.model.requests[0].text.slice(0, -2));
});

test("an oversized result is clipped inside its fence, and oversized arguments stay JSON", async () => {
  const app = await start();
  app.answers.turn = () =>
    app.turns().length > 1 ? "ok" : call("page", { tokens: 50_000, note: prose("note", 20_000) });
  await app.say("read it");
  expect(app.turns()).toHaveLength(2);
  expect(app.model.last.last.content).toMatch(/^<(untrusted-\w+) .*left out.*page-end\n<\/\1>/s);
});

test("an image counts as 1,500 tokens", async () => {
  const app = await start();
  app.fill(history(11));
  await app.say("hello");
  const image = { name: "a.png", mime: "image/png", bytes: new Uint8Array(10) };
  expect(app.summaries()).toBeEmpty();
  await app.say("look", { attachments: [image, image, image, image] });
  expect(app.summaries()).not.toBeEmpty();
});

test.each([
  ["is refused", failure(400, "no")],
  ["is empty", " "],
  ["is too long", prose("long", 2600)],
  ["is cut short", { text: "half", finish: "length" }],
])("a summary that %s is skipped until the request has grown by a twentieth", async (_name, answer) => {
  const app = await start({ env: { ATHENA_COMPACT_AT: "0.6" } });
  app.fill(history(12));
  app.answers.summary = () => answer;
  await app.say("one");
  expect((await app.say("two")).reply).toBe("ok");
  expect(app.model.last.text).toContain("m0 ");
  expect(app.store.db.all("SELECT status FROM runs WHERE purpose = 'compaction'")).toEqual([{ status: "error" }]);
  await app.say(prose("three", 1300));
  expect(app.summaries()).toHaveLength(2);
});

test("a model that thinks at length still has room for its summary", async () => {
  const app = await start({ env: { ATHENA_COMPACT_AT: "0.6" } });
  app.fill(history(12));
  app.answers.summary = ({ max_completion_tokens: cap }) => (cap < 4500 + 1000 ? { finish: "length" } : "NOTES");
  await app.say("one");
  expect(app.model.last.text).toContain("NOTES");
});

test.each([
  "Input is too long for requested model.",
  "输入内容超过了模型的上限",
  "Die Eingabe überschreitet das Limit.",
])("a request refused as %p is compacted and tried again", async (words) => {
  const app = await start({ window: 200_000 });
  app.fill(history(12));
  const refusing = (answer) => (request) => (estimateTokens(request.text) > 6000 ? failure(400, words) : answer);
  Object.assign(app.answers, { turn: refusing("ok"), summary: refusing("NOTES") });
  expect((await app.say("one")).reply).toBe("ok");
  expect(app.model.last.text).toContain("NOTES");
});

test("an image that overflows by its bytes costs no text", async () => {
  const app = await start();
  app.fill(history(3));
  app.answers.turn = ({ text }) => (text.includes("image_url") ? failure(413, "Payload too large") : "ok");
  await app.say("look", { attachments: [{ name: "a.png", mime: "image/png", bytes: new Uint8Array(10) }] });
  expect(app.summaries()).toBeEmpty();
  expect(app.model.last.text).toContain("m0-end");
});

test("the doctor names a summary model that does not exist", async () => {
  const { features } = await start({ env: { ATHENA_COMPACT_MODEL: "no-such" } });
  const findings = await features.find(({ name }) => name === "compaction").check();
  expect(findings).toMatchObject([{ status: "failed", fix: expect.stringContaining("ATHENA_COMPACT_MODEL") }]);
});

test("a stop ends a summary in progress, and the next turn compacts", async () => {
  const app = await start();
  app.fill(history(16));
  app.model.script(never);
  const turn = app.say("one");
  await until(() => app.summaries().length === 1);
  expect((await app.slash("/compact")).text).toStartWith("A turn is in progress");
  app.engine.turns.stop(app.session.id);
  expect((await turn).run.status).toBe("stopped");
  await app.say("two");
  expect(app.model.last.messages[1].content).toContain("NOTES");
});

test("/compact keeps the last turn, /context shows the effect, and deleting the row undoes it", async () => {
  const app = await start();
  expect((await app.slash("/compact")).text).toBe("There is nothing to summarise before the last turn.");
  await app.say(prose("first", 2000));
  await app.use("page", { tokens: 1000 });
  expect((await app.slash("/context")).text).toMatch(
    /^About [\d,]+ tokens, \d+% of the 20,000 that big takes.\n- System prompt.*\n- Tools.*\n- Conversation: 2,\d+ \(5 messages\)\n- Tool results: 1,\d+ \(page 1,\d+\)\n.*above 16,000/,
  );
  expect((await app.slash("/compact")).text).toStartWith("Summarised 2 messages: about 2,");
  expect((await app.slash("/context")).text).toMatch(/- Summary: \d+\n- Conversation: \d+ \(3 messages\)/);
  await app.say("next");
  expect(app.model.last.text).not.toContain("first-end");
  app.store.db.run("DELETE FROM compactions WHERE session_id = ?", app.session.id);
  await app.say("next");
  expect(app.model.last.text).toContain("first-end");
  expect(app.model.last.text).not.toContain("NOTES");
});

test("/compact sent twice buys one summary", async () => {
  const app = await start();
  await app.say(prose("first", 2000));
  await app.say("second");
  for (const { text } of await Promise.all([app.slash("/compact"), app.slash("/compact")]))
    expect(text).toStartWith("Summarised 2 messages");
  expect(app.summaries()).toHaveLength(1);
});

test("no summary is bought once the budget is used up", async () => {
  const app = await start({ env: { ATHENA_DAILY_USD: "0.0002" } });
  await app.say("one");
  await app.say("two");
  expect((await app.slash("/compact")).text).toContain("budget");
  expect(app.summaries()).toBeEmpty();
});

test("a replay can do without compaction", async () => {
  const app = await start({ compaction: false });
  app.fill(history(16));
  await app.say("hello");
  expect(app.summaries()).toBeEmpty();
});

test("no cut parts a call from its result, takes the question, or keeps less than it must", async () => {
  const size = fc.integer({ min: 1, max: 6000 });
  const turn = fc.record({
    prompt: size,
    steps: fc.array(fc.array(size, { minLength: 1, maxLength: 3 }), { maxLength: 3 }),
  });
  const item = (runId, entry, tokens, canStart = true) => ({ runId, entry, tokens, texts: [tokens], canStart });
  const limits = { line: 16_000, keep: 4000, summary: 2000 };
  await fc.assert(
    fc.property(fc.array(turn, { minLength: 1, maxLength: 8 }), (turns) => {
      const items = turns.flatMap(({ prompt, steps }, run) => [
        item(run, { role: "user" }, prompt),
        ...steps.flatMap((results) => [
          item(run, { role: "assistant", calls: results }, 20),
          ...results.map((tokens) => item(run, { role: "tool" }, tokens, false)),
        ]),
      ]);
      const survey = { items, fixed: 2000, summary: 0, scale: 1 };
      const planned = planFor(survey, limits);
      for (const plan of [planned, forcedPlan(survey, limits)].filter(Boolean))
        expect(["user", "assistant"]).toContain(items[plan.summarise.length].entry.role);
      if (!planned) return expect(items.reduce((total, { tokens }) => total + tokens, 2000)).toBeLessThan(limits.line);
      const kept = items
        .slice(planned.summarise.length)
        .reduce((total, { tokens }) => total + Math.min(tokens, planned.clipTo ?? tokens), 0);
      expect(kept).toBeWithin(limits.keep, limits.line - 2000 + 1);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test("facts that a summary replaces are in the very next request, wherever they were saved", async () => {
  const app = await start();
  await app.use("memory_save", { text: "Allergic to peanuts" });
  await app.as(app.user, "other").use("memory_save", { text: "Lives in Porto" });
  for (let turn = 0; app.summaries().length === 0; turn++) await app.say(prose(`turn${turn}`, 1000));
  const compacted = app.model.last.text;
  expect(compacted).toContain("#1 Allergic to peanuts");
  expect(compacted).toContain("#2 Lives in Porto");
  await app.say("next");
  expect(app.model.last.text).toStartWith(compacted.slice(0, -2));
});
