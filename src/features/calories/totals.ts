// Sums of meals, and the daily target that they are measured against.
import * as v from "valibot";
import { amount } from "../../base/fields.ts";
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
const Day = v.object({ date: v.string(), meals: v.number(), ...v.entriesFromList(NUTRIENTS, known) });

export const Days = v.object({
  today: v.string(),
  target: v.object({ calories: known, protein_g: known }),
  days: v.array(Day),
});

/** Oldest first. A day with no meals has no row. */
export function dailyTotals(db: Db, user: User, { start_date, end_date }: DateRange): Array<v.InferOutput<typeof Day>> {
  const sql = `SELECT consumed_date AS date, count(*) AS meals, ${SUMS} ${IN_RANGE} GROUP BY consumed_date ORDER BY consumed_date`;
  return db.all(sql, user.id, start_date, end_date);
}

export const TargetChange = v.pipe(
  v.strictObject({ calories: orNull(amount(0, 20_000)), protein_g: orNull(amount(0, 1000)) }),
  v.check(({ calories, protein_g }) => calories !== null || protein_g !== null, "give calories, protein_g or both"),
);

export function targetOf(db: Db, user: User): Target {
  const stored = db.get<Target>("SELECT calories, protein_g FROM calorie_targets WHERE user_id = ?", user.id);
  return stored ?? { calories: null, protein_g: null };
}

export function changeTarget(db: Db, user: User, change: Target): void {
  const before = targetOf(db, user);
  db.run(
    "REPLACE INTO calorie_targets (user_id, calories, protein_g) VALUES (?, nullif(?, 0), nullif(?, 0))",
    user.id,
    change.calories ?? before.calories,
    change.protein_g ?? before.protein_g,
  );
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
