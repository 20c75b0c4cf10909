import * as v from "valibot";
import type { Clock } from "../../base/clock.ts";
import { amount, date, described, line } from "../../base/fields.ts";
import type { Db } from "../../store/db.ts";
import { checkRange, type DateRange, Logbook } from "../../store/logbook.ts";
import type { User } from "../../store/users.ts";

const NUTRIENTS = ["calories", "protein_g", "carbs_g", "fat_g"] as const;
type Nutrient = (typeof NUTRIENTS)[number];

/** What is unknown stays null, and is never counted as zero. */
function orNull<T>(schema: v.GenericSchema<T>): v.GenericSchema<T | null | undefined, T | null> {
  return v.nullish(schema, null);
}

const quantity = orNull(amount(0, 1_000_000));

export const Meal = v.strictObject({
  description: line(512),
  consumed_date: date,
  calories: quantity,
  protein_g: quantity,
  carbs_g: quantity,
  fat_g: quantity,
  meal_type: orNull(line(64)),
  source: described(v.picklist(["user", "estimated"]), "estimated if you guessed any number"),
});
export type Meal = v.InferOutput<typeof Meal>;

export function mealLog(db: Db, clock: Clock): Logbook<Meal> {
  const fields = ["description", "consumed_date", ...NUTRIENTS, "meal_type", "source"] as const;
  return new Logbook<Meal>(db, clock, { table: "calorie_logs", noun: "meal", fields, dateField: "consumed_date" });
}

export function summarise(db: Db, user: User, range: DateRange): object {
  checkRange(range);
  const sums = db.one<{ entries: number } & Record<Nutrient, number | null> & Record<`${Nutrient}_known`, number>>(
    `SELECT count(*) AS entries, ${NUTRIENTS.map((name) => `round(sum(${name}), 2) AS ${name}, count(${name}) AS ${name}_known`).join(", ")}
     FROM calorie_logs WHERE user_id = ? AND consumed_date BETWEEN ? AND ? AND deleted_at IS NULL`,
    user.id,
    range.start_date,
    range.end_date,
  );
  return {
    entry_count: sums.entries,
    totals: Object.fromEntries(NUTRIENTS.map((name) => [name, sums[name]])),
    missing: Object.fromEntries(NUTRIENTS.map((name) => [name, sums.entries - sums[`${name}_known`]])),
  };
}
