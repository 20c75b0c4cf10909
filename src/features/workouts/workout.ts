// A workout as the model writes it, as it is stored, and as it is shown.
import * as v from "valibot";
import { amount, date, described, line, whole } from "../../base/fields.ts";
import { type Bookkeeping, orNull } from "../../store/logbook.ts";
import { Piece, pieceView } from "./rowing.ts";

export const MAX_BLOCKS = 30;
export const MAX_SETS = 20;

/** Lifts and day types match across sessions whatever their case and spacing. */
export function nameKey(name: string): string {
  return name.normalize().toLowerCase().trim().replace(/\s+/g, " ");
}

export const DayType = v.pipe(line(32), v.transform(nameKey));

const LiftSet = v.strictObject({
  reps: whole(0, 1000),
  weight_kg: v.pipe(
    described(amount(0, 1000), "Kilograms. Convert pounds first: divide by 2.2. 0 is bodyweight"),
    v.transform((kg) => Math.round(kg * 100) / 100),
  ),
  target_reps: orNull(whole(1, 1000)),
  is_warmup: v.nullish(v.boolean(), false),
  notes: orNull(line(256)),
});
export type LiftSet = v.InferOutput<typeof LiftSet>;

export const exerciseName = line(64);
export const Sets = v.pipe(
  v.array(LiftSet),
  v.minLength(1, "needs at least one set"),
  v.maxLength(MAX_SETS, `must be at most ${MAX_SETS} sets`),
);

const Block = v.strictObject({ name: exerciseName, sets: Sets });
export type Block = v.InferOutput<typeof Block>;

export const Workout = v.pipe(
  v.strictObject({
    session_date: date,
    day_type: described(DayType, "A day of the user's rotation (push, pull, legs by default), vo2 or other"),
    notes: orNull(line(512)),
    exercises: v.nullish(
      v.pipe(v.array(Block), v.maxLength(MAX_BLOCKS, `must be at most ${MAX_BLOCKS} exercises`)),
      [],
    ),
    rowing: v.nullish(Piece),
  }),
  v.check(({ exercises, rowing }) => exercises.length > 0 || Boolean(rowing), "needs an exercise or a rowing piece"),
);
export type Workout = v.InferOutput<typeof Workout>;

export interface Columns {
  session_date: string;
  day_type: string;
  notes: string | null;
  exercises: string;
  rowing_distance_m: number | null;
  rowing_time_ms: number | null;
}
export const WORKOUT_FIELDS = [
  "session_date",
  "day_type",
  "notes",
  "exercises",
  "rowing_distance_m",
  "rowing_time_ms",
] as const;
export type Stored = Columns & Bookkeeping;

export function toColumns({ exercises, rowing, ...rest }: Workout): Columns {
  return {
    ...rest,
    exercises: JSON.stringify(exercises),
    rowing_distance_m: rowing?.distance_m ?? null,
    rowing_time_ms: rowing?.time ?? null,
  };
}

/** The blocks passed their schema on the way in. */
export function blocksOf({ exercises }: Pick<Columns, "exercises">): Block[] {
  return JSON.parse(exercises);
}

export function rowingOf({ rowing_distance_m, rowing_time_ms }: Columns): ReturnType<typeof pieceView> | null {
  return rowing_distance_m === null || rowing_time_ms === null ? null : pieceView(rowing_distance_m, rowing_time_ms);
}

/** `annotate` adds fields to each block. */
export function sessionView(stored: Stored, annotate?: (block: Block) => object): object {
  const { id, session_date, day_type, notes, version, created_at, updated_at, deleted_at } = stored;
  const exercises = blocksOf(stored).map((block) => ({
    name: block.name,
    sets: block.sets.map((set, index) => ({ set: index + 1, ...set })),
    ...annotate?.(block),
  }));
  return {
    id,
    session_date,
    day_type,
    notes,
    version,
    created_at,
    updated_at,
    deleted_at,
    exercises,
    rowing: rowingOf(stored),
  };
}
