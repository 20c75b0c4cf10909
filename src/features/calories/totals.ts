// Sums of meals, and the daily target that they are measured against.
import * as v from "valibot";
import { amount, described } from "../../base/fields.ts";
import type { Db } from "../../store/db.ts";
import { checkRange, type DateRange, orNull } from "../../store/logbook.ts";
import type { User } from "../../store/users.ts";
import { NUTRIENTS } from "./meals.ts";

type Nutrient = (typeof NUTRIENTS)[number];
type Target = Record<"calories" | "protein_g", number | null>;

interface Summary {
  entry_count: number;
  /** Null where no meal has a value. */
  totals: Record<string, number | null>;
  missing: Record<string, number>;
}

const SUMS = NUTRIENTS.map((name) => `round(sum(${name}), 2) AS ${name}`).join(", ");
const IN_RANGE = "FROM calorie_logs WHERE user_id = ? AND consumed_date BETWEEN ? AND ? AND deleted_at IS NULL";

export function summarise(db: Db, user: User, range: DateRange): Summary {
  checkRange(range);
  const counts = NUTRIENTS.map((name) => `count(${name}) AS ${name}_known`).join(", ");
  const sums = db.one<{ entries: number } & Record<Nutrient, number | null> & Record<`${Nutrient}_known`, number>>(
    `SELECT count(*) AS entries, ${SUMS}, ${counts} ${IN_RANGE}`,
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

const known = v.nullable(v.number());
const target = { calories: known, protein_g: known };
const sums = { date: v.string(), meals: v.number(), ...v.entriesFromList(NUTRIENTS, known) };
const missing = described(v.object({ calories: v.number(), protein_g: v.number() }), "How many meals lack each value");
const Day = v.object({ ...sums, missing });
type Day = v.InferOutput<typeof Day>;

export const Days = v.object({
  today: v.string(),
  target: v.object(target),
  targets: described(v.array(v.object({ since: v.string(), ...target })), "Each holds from its day until the next"),
  days: v.array(Day),
});

/** Oldest first. A day with no meals has no row. */
export function dailyTotals(db: Db, user: User, { start_date, end_date }: DateRange): Day[] {
  const rows = db.all<Omit<Day, "missing"> & Record<"no_calories" | "no_protein", number>>(
    `SELECT consumed_date AS date, count(*) AS meals, ${SUMS},
       sum(calories IS NULL) AS no_calories, sum(protein_g IS NULL) AS no_protein
     ${IN_RANGE} GROUP BY consumed_date ORDER BY consumed_date`,
    user.id,
    start_date,
    end_date,
  );
  return rows.map(({ no_calories, no_protein, ...day }) => ({
    ...day,
    missing: { calories: no_calories, protein_g: no_protein },
  }));
}

export const TargetChange = v.pipe(
  v.strictObject({ calories: orNull(amount(0, 20_000)), protein_g: orNull(amount(0, 1000)) }),
  v.check(({ calories, protein_g }) => calories !== null || protein_g !== null, "give calories, protein_g or both"),
);

/** Oldest first. */
export function targetsOf(db: Db, user: User): Array<Target & { since: string }> {
  return db.all("SELECT since, calories, protein_g FROM calorie_targets WHERE user_id = ? ORDER BY since", user.id);
}

export function targetOf(db: Db, user: User): Target {
  const { calories = null, protein_g = null } = targetsOf(db, user).at(-1) ?? {};
  return { calories, protein_g };
}

/** Earlier days keep the target that they had. */
export function changeTarget(db: Db, user: User, change: Target, today: string): void {
  db.transaction((tx) => {
    const before = targetOf(db, user);
    // After a move west, the last change can be dated tomorrow.
    tx.run("DELETE FROM calorie_targets WHERE user_id = ? AND since >= ?", user.id, today);
    tx.run(
      "INSERT INTO calorie_targets (user_id, since, calories, protein_g) VALUES (?, ?, nullif(?, 0), nullif(?, 0))",
      user.id,
      today,
      change.calories ?? before.calories,
      change.protein_g ?? before.protein_g,
    );
  });
}

/** A day against the target. `left` is negative once the target is passed. */
export function standing(db: Db, user: User, date: string): object {
  const summary = summarise(db, user, { start_date: date, end_date: date });
  const target = targetOf(db, user);
  const left = Object.entries(target).map(([name, goal]) => [
    name,
    goal === null ? null : Math.round((goal - (summary.totals[name] ?? 0)) * 100) / 100,
  ]);
  return { date, ...summary, target, left: Object.fromEntries(left) };
}
