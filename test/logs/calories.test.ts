import { expect, test } from "bun:test";
import { manualClock, startApp } from "../support/app.ts";

const meal = (fields = {}) => ({ description: "oats", consumed_date: "2027-03-10", source: "user", ...fields });
const MARCH = { start_date: "2027-03-01", end_date: "2027-03-31" };

async function start(options) {
  const app = await startApp({ clock: manualClock(), ...options });
  return {
    ...app,
    eat: async (fields, request_key) => (await app.use("calorie_log", { meal: meal(fields), request_key })).json,
  };
}

test("an entry has every field, with null for what is unknown", async () => {
  const app = await start();
  const at = Date.parse("2027-03-10T09:00Z");
  expect(await app.eat({ calories: 150, fat_g: null }, "k")).toEqual({
    entry: {
      id: 1,
      ...meal(),
      calories: 150,
      protein_g: null,
      carbs_g: null,
      fat_g: null,
      meal_type: null,
      version: 1,
      created_at: at,
      updated_at: at,
      deleted_at: null,
    },
    already_existed: false,
  });
});

test("a retry is compared with the meal as first logged, and never brings a removed one back", async () => {
  const app = await start();
  await app.eat({}, "k");
  await app.use("calorie_update", { id: 1, expected_version: 1, meal: meal({ calories: 200 }) });
  expect(await app.eat({}, "k")).toMatchObject({ already_existed: true, entry: { calories: 200, version: 2 } });
  expect((await app.use("calorie_log", { meal: meal({ calories: 200 }), request_key: "k" })).content).toContain(
    "request_key conflicts with a different original meal",
  );
  await app.use("calorie_remove", { id: 1, expected_version: 2 });
  expect((await app.eat({}, "k")).entry).toMatchObject({ version: 3, deleted_at: expect.any(Number) });
  expect([(await app.eat({})).entry.id, (await app.eat({})).entry.id]).toEqual([2, 3]);
  expect((await app.guest().use("calorie_log", { meal: meal(), request_key: "k" })).json.already_existed).toBe(false);
});

test("a missing, removed, stale or foreign entry gives the same conflict", async () => {
  const app = await start();
  await app.eat({});
  await app.eat({});
  await app.use("calorie_remove", { id: 2, expected_version: 1 });
  for (const [who, id, expected_version] of [
    [app, 9, 1],
    [app, 2, 2],
    [app, 1, 2],
    [app.guest(), 1, 1],
  ]) {
    expect((await who.use("calorie_remove", { id, expected_version })).content).toContain(
      "entry missing, deleted, or version conflicts",
    );
    expect((await who.use("calorie_update", { id, expected_version, meal: meal() })).status).toBe("failed");
  }
  expect((await app.use("calorie_history", MARCH)).json.entries).toMatchObject([{ id: 1, version: 1 }]);
  expect((await app.guest().use("calorie_history", MARCH)).json.entries).toEqual([]);
});

test("history pages by id, and a summary never counts the unknown as zero", async () => {
  const app = await start();
  await app.eat({ consumed_date: "2027-03-31", calories: 0.1 });
  await app.eat({ consumed_date: "2027-04-01", calories: 900 });
  await app.eat({ consumed_date: "2027-03-01", calories: 0.2, protein_g: 0 });
  await app.eat({});
  const page = async (before_id) => {
    const { entries, next_before_id } = (await app.use("calorie_history", { ...MARCH, limit: 2, before_id })).json;
    return [entries.map(({ id }) => id), next_before_id];
  };
  expect([await page(null), await page(3), await page(4)]).toEqual([
    [[4, 3], 3],
    [[1], null],
    [[3, 1], null],
  ]);
  expect((await app.use("calorie_summary", MARCH)).json).toEqual({
    entry_count: 3,
    totals: { calories: 0.3, protein_g: 0, carbs_g: null, fat_g: null },
    missing: { calories: 1, protein_g: 2, carbs_g: 3, fat_g: 3 },
  });
});

test("what is left of the target is counted on the user's own day", async () => {
  const app = await start({ env: { ATHENA_TIMEZONE: "Pacific/Honolulu" } });
  await app.use("calorie_target_set", { calories: 2000 });
  expect((await app.use("calorie_target_set", { protein_g: 30 })).json.left).toEqual({ calories: 2000, protein_g: 30 });
  await app.eat({ consumed_date: "2027-03-10", calories: 999 });
  const { today } = await app.eat({ consumed_date: "2027-03-09", calories: 650.5, protein_g: 42 });
  expect(today).toMatchObject({ date: "2027-03-09", left: { calories: 1349.5, protein_g: -12 } });
  await app.use("calorie_target_set", { calories: 0 });
  expect((await app.use("calorie_today")).json.left).toEqual({ calories: null, protein_g: -12 });
});

test("bad input gets a sentence and writes nothing", async () => {
  const app = await start();
  for (const [tool, args, sentence] of [
    ["calorie_log", { meal: meal({ consumed_date: "2027-02-31" }) }, "meal.consumed_date: must be a real calendar day"],
    ["calorie_log", { meal: meal({ consumed_date: "0000-01-01" }) }, "real calendar day"],
    ["calorie_log", { meal: meal({ calories: -1 }) }, "meal.calories: must be from 0 to 1000000"],
    ["calorie_log", { meal: meal({ description: "é".repeat(257) }) }, "at most 512 bytes"],
    ["calorie_log", { meal: meal({ description: "a\nb" }) }, "one line"],
    ["calorie_log", { meal: meal({ user_id: 2 }) }, "meal.user_id is not a known field"],
    ["calorie_history", { ...MARCH, limit: 51 }, "from 1 to 50"],
    ["calorie_summary", { start_date: "2027-03-02", end_date: "2027-03-01" }, "must not be after"],
    ["calorie_target_set", {}, "give calories, protein_g or both"],
  ])
    expect((await app.use(tool, args)).content).toContain(sentence);
  expect(app.store.db.all("SELECT user_id FROM calorie_logs UNION SELECT user_id FROM calorie_targets")).toEqual([]);
});
