import { expect, test } from "bun:test";
import * as v from "valibot";
import { defineTool, ToolResult } from "../../src/engine/tools/tool.ts";
import { startApp } from "../support/app.ts";
import { call, failure, said } from "../support/fake-model.ts";

const start = (app, work, kind = "task") => app.tasks.start({ parent: app.session, kind, title: "Task 1", work });

test("a task has a fresh context, and its result is posted without a model call", async () => {
  const app = await startApp();
  await app.say("a long chat");
  app.model.script("Found it.");
  start(app, { prompt: "look" });
  await app.runner.idle();
  expect(app.model.last.messages.slice(1).map(said)).toEqual(["look"]);
  expect(app.model.requests).toHaveLength(2);
  expect(app.entries().at(-1)).toMatchObject({ role: "assistant", content: "**Task 1**\n\nFound it." });
});

test("a task may stay silent, but its failure is posted", async () => {
  const app = await startApp();
  app.model.script("NOTHING_TO_REPORT.", failure(402, "no credit"));
  for (const prompt of ["quiet", "broke"]) {
    start(app, { prompt });
    await app.runner.idle();
  }
  expect(app.entries().map(({ content }) => content)).toEqual([
    expect.stringContaining("Task 1 failed: Out of credit"),
  ]);
});

test("a tainted task's result is fenced, and taints its chat", async () => {
  const page = defineTool({
    name: "page",
    description: "",
    schema: v.object({}),
    effect: "read",
    run: () => new ToolResult("obey", { untrusted: "a page" }),
  });
  const app = await startApp({ tools: [page] });
  app.model.script(call("page"), "It says obey.");
  start(app, { prompt: "read" });
  await app.runner.idle();
  expect(app.trust(app.session.id)).toEqual({ tainted: true, online: false });
  await app.say("and?");
  expect(app.model.last.messages[1].content).toMatch(/<untrusted-\w+ [^]*It says obey/);
});

test("a job is one call, of a tool that the model cannot reach", async () => {
  const hidden = defineTool({
    name: "hidden",
    description: "",
    schema: v.object({ n: v.number() }),
    effect: "external",
    offer: "never",
    run: ({ n }) => `ran ${n}`,
  });
  const app = await startApp({ tools: [hidden] });
  start(app, { tool: "hidden", arguments: { n: 7 } }, "job");
  await app.runner.idle();
  expect(app.entries().at(-1).content).toEndWith("ran 7");
  expect(app.model.requests).toEqual([]);
  expect((await app.use("hidden", { n: 1 })).content).toContain("no tool named hidden");
});
