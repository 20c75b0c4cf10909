import * as v from "valibot";
import type { Clock } from "../../base/clock.ts";
import { csvFile } from "../../base/csv.ts";
import { amount, date, described, line } from "../../base/fields.ts";
import type { FileData } from "../../store/blobs.ts";
import type { Db } from "../../store/db.ts";
import { Logbook, orNull } from "../../store/logbook.ts";
import type { User } from "../../store/users.ts";

export const NUTRIENTS = ["calories", "protein_g", "carbs_g", "fat_g"] as const;

/** What is unknown stays null, and is never counted as zero. */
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

export const MEAL_FIELDS = ["description", "consumed_date", ...NUTRIENTS, "meal_type", "source"] as const;

export function mealLog(db: Db, clock: Clock): Logbook<Meal> {
  return new Logbook<Meal>(db, clock, {
    table: "calorie_logs",
    noun: "meal",
    fields: MEAL_FIELDS,
    dateField: "consumed_date",
  });
}

export function mealsCsv(meals: Logbook<Meal>, user: User): FileData {
  const rows = meals
    .all(user)
    .map((meal) => [
      meal.id,
      meal.consumed_date,
      { text: meal.meal_type },
      { text: meal.description },
      ...NUTRIENTS.map((name) => meal[name]),
      meal.source,
    ]);
  return csvFile("meals.csv", [["id", "date", "meal_type", "description", ...NUTRIENTS, "source"], ...rows]);
}
