import * as v from "valibot";
import type { Db } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import { DayType } from "./workout.ts";

export const DEFAULT_ROTATION = ["push", "pull", "legs"];
export const VO2 = "vo2";
export const OUTSIDE_ROTATION = [VO2, "other"];

export const Rotation = v.pipe(
  v.array(DayType),
  v.minLength(1, "needs at least one day"),
  v.maxLength(14, "must be at most 14 days"),
  v.check((days) => new Set(days).size === days.length, "must name each day once; tell two apart as upper a, upper b"),
  v.check((days) => !days.some((day) => OUTSIDE_ROTATION.includes(day)), "vo2 and other are outside any rotation"),
);

export function rotationOf(db: Db, user: User): string[] {
  const days = db.all<{ day_type: string }>(
    "SELECT day_type FROM workout_rotations WHERE user_id = ? ORDER BY position",
    user.id,
  );
  return days.length > 0 ? days.map(({ day_type }) => day_type) : DEFAULT_ROTATION;
}

export function setRotation(db: Db, user: User, days: readonly string[]): void {
  db.run("DELETE FROM workout_rotations WHERE user_id = ?", user.id);
  db.run(
    "INSERT INTO workout_rotations (user_id, position, day_type) SELECT ?, key, value FROM json_each(?)",
    user.id,
    JSON.stringify(days),
  );
}
