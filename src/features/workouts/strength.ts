// What sets say about strength, and what to try next.
import type { LiftSet } from "./workout.ts";

const STEP_KG = 2.5;

export function toTenth(kg: number): number {
  return Math.round(kg * 10) / 10;
}

/** Epley's estimate of the most that could be lifted once. */
export function estimatedMax({ weight_kg, reps }: LiftSet): number {
  return reps === 1 ? weight_kg : toTenth(weight_kg * (1 + reps / 30));
}

/** On a full tie the later set wins. */
export function topSet(sets: readonly LiftSet[]): LiftSet | undefined {
  return sets
    .filter(({ is_warmup, reps }) => !is_warmup && reps > 0)
    .sort((a, b) => estimatedMax(a) - estimatedMax(b) || a.weight_kg - b.weight_kg || a.reps - b.reps)
    .at(-1);
}

/** More weight once the top set has reached its target, and otherwise one more rep. */
export function progression(sets: readonly LiftSet[]): object | null {
  const top = topSet(sets);
  if (!top) return null;
  const { weight_kg, reps, target_reps } = top;
  const hit_target = target_reps === null ? null : reps >= target_reps;
  const suggested =
    hit_target && weight_kg > 0
      ? { weight_kg: Math.round((weight_kg + STEP_KG) * 100) / 100, reps: target_reps }
      : { weight_kg, reps: reps + 1 };
  return { top_set: { weight_kg, reps, target_reps }, hit_target, suggested };
}
