import { type Cell, csvFile } from "../../base/csv.ts";
import type { FileData } from "../../store/blobs.ts";
import { splitMs } from "./rowing.ts";
import { blocksOf, rowingOf, type Stored } from "./workout.ts";

const SESSION = ["id", "date", "day_type", "session_notes", "exercise"];
const SET = ["set", "reps", "weight_kg", "target_reps", "is_warmup", "set_notes"];
const PIECE = ["distance_m", "time_s", "split_500m_s"];

function blanks(columns: readonly string[]): Cell[] {
  return columns.map(() => null);
}

function rowsOf(workout: Stored): Cell[][] {
  const session = [workout.id, workout.session_date, { text: workout.day_type }, { text: workout.notes }];
  const rows = blocksOf(workout).flatMap(({ name, sets }) =>
    sets.map(({ reps, weight_kg, target_reps, is_warmup, notes }, index): Cell[] => [
      ...session,
      { text: name },
      index + 1,
      reps,
      weight_kg,
      target_reps,
      is_warmup,
      { text: notes },
      ...blanks(PIECE),
    ]),
  );
  const piece = rowingOf(workout);
  if (!piece) return rows;
  const { distance_m, time_ms } = piece;
  return [
    ...rows,
    [...session, "rowing", ...blanks(SET), distance_m, time_ms / 1000, splitMs(distance_m, time_ms) / 1000],
  ];
}

/** A row for each set and each rowing piece. Times are in seconds, which no spreadsheet takes for a time of day. */
export function workoutsCsv(workouts: readonly Stored[]): FileData {
  return csvFile("workouts.csv", [[...SESSION, ...SET, ...PIECE], ...workouts.flatMap(rowsOf)]);
}
