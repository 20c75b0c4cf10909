import { expect, test } from "bun:test";
import * as v from "valibot";
import { invalid } from "../../src/base/errors.ts";
import { defineTool, ToolResult } from "../../src/engine/tools/tool.ts";
import { startApp } from "../support/app.ts";
import { MODEL_KEY, never } from "../support/fake-model.ts";

const withTool = (effect, run, extra = {}) =>
  startApp({
    tools: [defineTool({ name: "probe", description: "", schema: v.looseObject({}), effect, run, ...extra })],
  });

test("bad arguments get a sentence that names each field", async () => {
  const { use } = await startApp();
  expect((await use("add", { a: "one", user_id: 2 })).content).toBe(
    'Error: a: Invalid type: Expected number but received "one"; b is required; user_id is not a known field',
  );
});

test("oversized arguments never reach the tool", async () => {
  const { use } = await withTool("read", () => "ran");
  expect((await use("probe", { text: "x".repeat(128 * 1024) })).content).toContain("over 128 KiB");
});

test("a store tool that throws leaves nothing behind", async () => {
  const app = await withTool("store", (_args, { notify }) => {
    app.store.settings.set("half", "done");
    notify("done!");
    throw invalid("no");
  });
  expect(await app.use("probe")).toMatchObject({ content: "Error: no", status: "failed", outputs: [] });
  expect(app.store.settings.get("half")).toBeUndefined();
});

test.each([
  ["read", "failed"],
  ["external", "unknown"],
])("a %s tool that overruns is given up as %s", async (effect, status) => {
  const { use } = await withTool(effect, never, { timeoutMs: 100 });
  expect(await use("probe")).toMatchObject({ status, content: expect.stringContaining("longer than 0.1 s") });
});

test("a configured secret is taken out of a result", async () => {
  const { use, model } = await withTool("read", () => `key=${MODEL_KEY}`);
  expect((await use("probe")).content).toBe("key=[secret]");
  expect(model.last.text).not.toContain(MODEL_KEY);
});

test("untrusted text is fenced whole, with a new boundary for each call, and taints the session", async () => {
  const { use, model, engine, session } = await withTool(
    "read",
    () => new ToolResult("x".repeat(50_000), { untrusted: "a page" }),
  );
  const boundary = async () => (
    await use("probe"), /^<(untrusted-\w+) source="a page">\nx[^]*x\n<\/\1>/.exec(model.last.last.content)[1]
  );
  expect(await boundary()).not.toBe(await boundary());
  expect(engine.store.sessions.find(session.id).tainted).toBe(1);
});

test("a request shows a tool's four newest images, each after its result", async () => {
  const image = (index) => ({ name: `${index}.png`, mime: "image/png", bytes: new Uint8Array([index]) });
  const { use, model } = await withTool("read", () => new ToolResult("shots", { images: [0, 1, 2, 3, 4].map(image) }));
  await use("probe");
  const [
    result,
    ,
    {
      content: [labels, ...images],
    },
  ] = model.last.messages.slice(-3);
  expect(result.content).toBe("shots");
  expect(labels.text.split("\n\n")).toEqual([
    "[older image omitted]",
    ...[1, 2, 3, 4].map((index) => `[Image: ${index}.png]`),
  ]);
  expect(images.map(({ image_url }) => Buffer.from(image_url.url.split(",")[1], "base64")[0])).toEqual([1, 2, 3, 4]);
});

test("load_tools opens a feature for that session alone, and so does calling its tool", async () => {
  const { use, say, as, user, model } = await startApp();
  await say("hi");
  expect(model.last.toolNames).not.toContain("calorie_log");
  const system = model.last.messages[0].content;
  expect(system).toContain("- calories: ");
  expect((await use("load_tools", { features: ["nope"] })).content).toContain("there are: ");
  await use("load_tools", { features: ["calories"] });
  await say("later");
  expect(model.last.toolNames).toContain("calorie_log");
  expect(model.last.messages[0].content).toBe(system);
  const other = as(user, "other");
  expect((await other.use("timezone_set", { timezone: "Europe/Paris" })).status).toBeUndefined();
  expect(model.last.toolNames).toContain("timezone_set");
  expect(model.last.toolNames).not.toContain("calorie_log");
});

test("calling a feature as if it were a tool opens it", async () => {
  const { use, model } = await startApp();
  expect((await use("calories", { meal: "toast" })).content).toStartWith("Opened calories: calorie_log");
  expect(model.last.toolNames).toContain("calorie_log");
});
