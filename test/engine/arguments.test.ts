import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { mendArguments } from "../../src/engine/tools/arguments.ts";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { manualClock, startApp } from "../support/app.ts";
import { fakeMcp, fakeTool, mcpConfig } from "../support/fake-mcp.ts";

const BLANKS = { kind: "", repeat: "", at: "", time: "", weekdays: [], day: 0, month: 0, every: "", cron: "" };

test.each([
  [{ ...BLANKS, in_minutes: 10 }, "2027-03-10T09:10"],
  [{ in_minutes: "10", weekdays: [""], at: null }, "2027-03-10T09:10"],
  [{ in_minutes: 10, at: "2027-03-10T09:10", time: "09:10", day: 10, month: 3 }, "2027-03-10T09:10"],
  [{ repeat: "Weekly", weekdays: "mon", time: "19:00", in_minutes: 0 }, "2027-03-15T19:00"],
  [{ repeat: "weekly", weekdays: '["thu"]', at: "2027-03-11T08:00" }, "2027-03-11T08:00"],
  [{ in_minutes: 10, at: "2027-03-10T09:10:00Z" }, "2027-03-10T09:10"],
  [{ repeat: "weekly", weekdays: ["mon"], at: "2027-03-10T07:00" }, "2027-03-15T07:00"],
  [{ repeat: "daily", time: "08:00", every: "1 day" }, "2027-03-11T08:00"],
])("a reminder is set from %j", async (args, first) => {
  const { use } = await startApp({ clock: manualClock() });
  expect((await use("reminder_create", { text: "tea", ...args })).json.next_run.datetime).toStartWith(first);
});

test.each([
  [{ in_minutes: 10, at: "2027-03-10T10:10" }, "at and in_minutes disagree"],
  [{ in_minutes: 10, time: "18:00" }, "leave out time"],
  [{ repeat: "daily", time: "08:00", at: "2027-04-01T08:00" }, "leave out at"],
  [{ repeat: "daily", time: "08:00", weekdays: ["thu"] }, "leave out weekdays"],
  [{ in_minutes: "ten" }, "Expected number"],
])("%j gets a sentence", async (args, sentence) => {
  const { use } = await startApp({ clock: manualClock() });
  expect((await use("reminder_create", { text: "tea", ...args })).content).toContain(sentence);
});

test("an object may come as JSON text or spread out, and a 0 that means something stays", async () => {
  const { use } = await startApp();
  const meal = {
    description: "Tea",
    consumed_date: "2027-03-10",
    calories: "2",
    fat_g: 0,
    meal_type: "",
    source: "user",
  };
  for (const args of [{ meal: JSON.stringify(meal), request_key: "" }, meal])
    expect((await use("calorie_log", args)).json.entry).toMatchObject({ calories: 2, fat_g: 0, meal_type: null });
  const exercises = [{ name: "Dip", sets: { reps: "8", weight_kg: 0, target_reps: 0, is_warmup: "false" } }];
  const workout = { session_date: "2027-03-10", day_type: "push", exercises, rowing: { distance_m: 0, time: "" } };
  expect((await use("workout_log", { workout })).json.session).toMatchObject({
    exercises: [{ sets: [{ reps: 8, weight_kg: 0, target_reps: null, is_warmup: false }] }],
    rowing: null,
  });
});

test("an MCP tool is mended too, but keeps a blank that may be meant to clear something", async () => {
  const properties = {
    id: { type: "integer" },
    body: { type: "string" },
    labels: { type: "array", items: { type: "string" } },
    page: { type: "integer", minimum: 1 },
  };
  const inputSchema = { type: "object", properties, required: ["id"] };
  const server = fakeMcp([fakeTool("edit", { inputSchema, annotations: {} }), fakeTool("look", { inputSchema })]);
  const { use } = await startApp({ env: mcpConfig({ desk: { ...server.entry, autoApprove: ["*"] } }) });
  await use("edit", { id: "7", body: "", labels: [], page: 0 });
  await use("edit", { id: 7, labels: [], page: 0 });
  await use("look", { id: 7, body: "" });
  expect(server.calls.map((call) => call.args)).toEqual([{ id: 7 }, { id: 7, labels: [] }, { id: 7 }]);
});

test("mending never throws, and leaves a well-formed call as it is", () => {
  const toolOf = (foreignSchema) =>
    defineTool({ name: "t", description: "", schema: v.unknown(), foreignSchema, effect: "read", run: () => "" });
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.string({ minLength: 1 }).map((value) => [{ type: "string" }, value]),
      fc.integer().map((value) => [{ type: "integer" }, value]),
      tie("node").map(([items, value]) => [{ type: "array", items }, [value]]),
      tie("node").map(([field, value]) => [{ type: "object", properties: { field } }, { field: value }]),
    ),
  }));
  const property = fc.property(node, fc.jsonValue(), fc.object(), ([schema, value], anything, oddSchema) => {
    expect(mendArguments(toolOf(schema), value)).toEqual(value);
    expect(() => mendArguments(toolOf(schema), anything)).not.toThrow();
    expect(() => mendArguments(toolOf({ ...oddSchema, type: "object" }), anything)).not.toThrow();
  });
  return fc.assert(property, { seed: 1 });
});

test("an empty list stays where its schema says that it may be empty", () => {
  const list = (...bounds) => v.nullish(v.pipe(v.array(v.string()), ...bounds));
  const schema = v.strictObject({ allowed: list(v.minLength(0)), tags: list(), notes: list() });
  const tool = defineTool({ name: "t", description: "", schema, effect: "read", run: () => "" });
  expect(mendArguments(tool, { allowed: [], tags: [], notes: [] })).toEqual({ allowed: [] });
});
