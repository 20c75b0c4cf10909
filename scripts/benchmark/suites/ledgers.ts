// Each calorie and workout tool on ten years of daily entries, from checking its arguments to its JSON, commit included.
import { addDays } from "../../../src/base/time.ts";
import type { Tx } from "../../../src/store/db.ts";
import { manualClock, startApp } from "../../../test/support/app.ts";
import { fillLedgers, meal, workout } from "../corpus.ts";
import { type Measurement, median, type Suite, timings } from "../measure.ts";

const DAYS = 3653;
const TIMES = 50;
const TODAY = "2027-03-10";
const EVER = { start_date: "2000-01-01", end_date: TODAY };

export const measure: Suite = async () => {
  const { features, store, user } = await startApp({ clock: manualClock() });
  const tools = new Map(features.flatMap((feature) => feature.tools.map((tool) => [tool.name, tool])));
  const use = (name: string, args: object): unknown => {
    const tool = tools.get(name);
    const run = (tx?: Tx): unknown => tool.bind(args).run({ user, sendFile() {} }, tx);
    return tool.effect === "store" ? store.db.transaction(run) : run();
  };
  store.db.transaction(() => fillLedgers(use, TODAY, DAYS));

  const calls: Array<[tool: string, args: (index: number) => object, note?: string]> = [
    ["calorie_log", () => ({ meal: meal(TODAY) })],
    ["calorie_history", () => ({ ...EVER, limit: 50 }), "all ten years in range"],
    ["calorie_summary", () => EVER, "all ten years in range"],
    ["calorie_today", () => ({})],
    ["calorie_target_set", (index) => ({ protein_g: 100 + index })],
    ["calorie_update", (index) => ({ id: index + 1, expected_version: 1, meal: meal(TODAY) })],
    ["calorie_remove", (index) => ({ id: index + 1, expected_version: 2 })],
    ["workout_next", () => ({})],
    ["workout_last", () => ({ day_type: "pull" })],
    ["workout_history", () => ({ ...EVER, limit: 20 }), "all ten years in range"],
    ["exercise_progress", () => ({ exercise: "squat", limit: 50 }), "a daily lift"],
    ["exercise_progress", () => ({ exercise: "none" }), "an unknown lift"],
    ["exercise_progress", () => ({ kind: "rowing", limit: 50 }), "rowing"],
    ["workout_add_sets", () => ({ exercise: "Squat", sets: [{ weight_kg: 100, reps: 5 }] })],
    ["workout_log", () => ({ workout: workout(TODAY, DAYS) })],
    [
      "workout_update",
      (index) => ({ id: index + 1, expected_version: 1, workout: workout(addDays(TODAY, index - DAYS), index) }),
    ],
    ["workout_remove", (index) => ({ id: index + 1, expected_version: 2 })],
    ["workout_rotation_set", () => ({ days: ["push", "pull", "legs"] })],
  ];
  const results: Measurement[] = [];
  for (const [name, args, note] of calls) {
    const taken = await timings(TIMES, (index) => JSON.stringify(use(name, args(index))));
    results.push({ name, value: median(taken), unit: "ms", atMost: 50, note });
  }
  for (const name of ["calorie_export", "workout_export"])
    results.push({
      name,
      value: median(await timings(5, () => use(name, {}))),
      unit: "ms",
      note: "the whole log",
    });
  return results;
};
