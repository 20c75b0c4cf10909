// Each lift's top set in each workout, kept in a table of its own so that years of progress are one short scan.
import * as v from "valibot";
import type { Db, Tx } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import { estimatedMax, topSet, toTenth } from "./strength.ts";
import { blocksOf, nameKey } from "./workout.ts";

const NAMES_SUGGESTED = 50;

interface Lifted {
  workout_id: number;
  session_date: string;
  exercise: string;
  weight_kg: number | null;
  reps: number | null;
  estimated_1rm_kg: number | null;
  working_sets: number;
}

const amount = v.nullable(v.number());

const Session = v.object({
  session_id: v.number(),
  session_date: v.string(),
  top_set: v.nullable(v.object({ weight_kg: amount, reps: v.number() })),
  estimated_1rm_kg: amount,
  working_sets: v.number(),
});
type Session = v.InferOutput<typeof Session>;

export const Progress = v.object({
  kind: v.literal("lift"),
  exercise: v.string(),
  sessions: v.array(Session),
  best: v.nullable(Session),
  estimated_1rm_change_kg: amount,
  known_exercises: v.optional(v.array(v.string())),
});

function item({ workout_id, session_date, weight_kg, reps, estimated_1rm_kg, working_sets }: Lifted): Session {
  const top_set = reps === null ? null : { weight_kg, reps };
  return { session_id: workout_id, session_date, top_set, estimated_1rm_kg, working_sets };
}

export class Lifts {
  constructor(private readonly db: Db) {}

  /** Follows a workout that was written or removed. Blocks of the same lift are pooled. */
  index(tx: Tx, workoutId: number): void {
    tx.run("DELETE FROM workout_lifts WHERE workout_id = ?", workoutId);
    const workout = tx.get<{ user_id: number; session_date: string; exercises: string }>(
      "SELECT user_id, session_date, exercises FROM workouts WHERE id = ? AND deleted_at IS NULL",
      workoutId,
    );
    if (!workout) return;
    for (const [key, blocks] of Map.groupBy(blocksOf(workout), ({ name }) => nameKey(name))) {
      const sets = blocks.flatMap((block) => block.sets);
      const top = topSet(sets);
      tx.run(
        `INSERT INTO workout_lifts (user_id, exercise_key, session_date, workout_id, exercise, weight_kg, reps, estimated_1rm_kg, working_sets)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        workout.user_id,
        key,
        workout.session_date,
        workoutId,
        blocks[0]?.name ?? key,
        top?.weight_kg ?? null,
        top?.reps ?? null,
        top ? estimatedMax(top) : null,
        sets.filter(({ is_warmup }) => !is_warmup).length,
      );
    }
  }

  /** Most recently used first, each as it was last spelled. */
  names(user: User): string[] {
    const rows = this.db.all<{ exercise: string }>(
      `SELECT exercise, max(format('%s %016d', session_date, workout_id)) AS last FROM workout_lifts
       WHERE user_id = ? GROUP BY exercise_key ORDER BY last DESC, exercise_key`,
      user.id,
    );
    return rows.map(({ exercise }) => exercise);
  }

  /** The lift of that name, or else the only one whose name holds every word of it. */
  #meant(user: User, asked: string): string {
    const key = nameKey(asked);
    if (this.db.get("SELECT 1 FROM workout_lifts WHERE user_id = ? AND exercise_key = ?", user.id, key)) return asked;
    const starts = key.split(" ").map((word) => ` ${word.replace(/s$/, "")}`);
    const [only, other] = this.names(user).filter((name) =>
      starts.every((start) => ` ${nameKey(name)}`.includes(start)),
    );
    return only !== undefined && other === undefined ? only : asked;
  }

  progress(user: User, asked: string, limit: number): v.InferOutput<typeof Progress> {
    const exercise = this.#meant(user, asked);
    const ordered = (order: string, most: number): Lifted[] =>
      this.db.all(
        `SELECT * FROM workout_lifts WHERE user_id = ? AND exercise_key = ? ORDER BY ${order} LIMIT ?`,
        user.id,
        nameKey(exercise),
        most,
      );
    const recent = ordered("session_date DESC, workout_id DESC", limit);
    const [best] = ordered("estimated_1rm_kg DESC, weight_kg DESC, reps DESC, session_date, workout_id", 1);
    const [now, then] = [recent[0], recent.slice(1).at(-1)].map((lifted) => lifted?.estimated_1rm_kg ?? undefined);
    return {
      kind: "lift",
      exercise: recent[0]?.exercise ?? exercise,
      sessions: recent.map(item),
      best: best?.reps ? item(best) : null,
      estimated_1rm_change_kg: now === undefined || then === undefined ? null : toTenth(now - then),
      known_exercises: recent.length === 0 ? this.names(user).slice(0, NAMES_SUGGESTED) : undefined,
    };
  }
}
