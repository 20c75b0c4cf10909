import { DAY } from "../../src/base/clock.ts";
import { seeded } from "../support/wait.ts";

const SPEND = "INSERT INTO spend (user_id, kind, model, tokens, charged_usd, at) VALUES (1, 'model', ?, 1, ?, ?)";

/** A month of made-up spending, then meals, lifts and rowing logged through the real tools. Call it before any turn. */
export async function keepDiary({ use, store }) {
  const random = seeded(7);
  const around = (middle, spread) => Math.round(middle + (random() - 0.5) * spread);
  const month = Array.from({ length: 28 }, (_, index) => ({ ago: 27 - index, at: Date.now() - (27 - index) * DAY }));
  for (const { at } of month) {
    store.db.run(SPEND, "vendor/large", around(110, 180) / 100, at);
    store.db.run(SPEND, "vendor/small", around(30, 40) / 100, at);
  }
  await use("calorie_target_set", { calories: 2400, protein_g: 150 });
  store.db.run("UPDATE calorie_targets SET since = date(since, '-27 days')");
  for (const { ago, at } of month) {
    const date = new Date(at).toISOString().slice(0, 10);
    const [calories, protein_g] = ago === 0 ? [1640, 112] : [around(2300, 700), around(140, 60)];
    await use("calorie_log", {
      meal: { description: "Food", consumed_date: date, calories, protein_g, source: "user" },
    });
    const sets = [{ weight_kg: 85 - Math.floor(ago / 8) * 2.5, reps: ago % 8 === 0 ? 8 : 6 }];
    const exercises = [{ name: "Bench press", sets }];
    if (ago % 4 === 0) await use("workout_log", { workout: { session_date: date, day_type: "push", exercises } });
    const rowing = { time: `7:${10 + Math.floor(ago / 2)}.0` };
    if (ago % 7 === 1) await use("workout_log", { workout: { session_date: date, day_type: "vo2", rowing } });
  }
}
