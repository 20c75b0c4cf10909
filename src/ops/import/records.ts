// Meals, workouts, reminders and skills: numbered rows that each belong to a user.

import * as v from "valibot";
import { MEAL_FIELDS } from "../../features/calories/meals.ts";
import { Lifts } from "../../features/workouts/lifts.ts";
import { WORKOUT_FIELDS } from "../../features/workouts/workout.ts";
import { requestHash } from "../../store/logbook.ts";
import type { Columns, Job } from "./job.ts";

type Row = Columns & { id: number; user_id: number; created_at: number; updated_at: number };

interface Kind {
  name: string;
  table: string;
  /** Gives the table's own columns. */
  select: string;
  /** Changes a row on its way in. A string is why it is left out. */
  adapt?(row: Row, job: Job): Row | string;
  after?(id: number, sourceId: number, job: Job): void;
}

/** A retry is known by a hash of the entry, which is made anew. A key only stops a repeat, so a row that has it here keeps it. */
function keyed(table: string, fields: readonly string[], row: Row, { tx }: Job): Row {
  const key = row.request_key ?? null;
  const isTaken = tx.get(`SELECT 1 FROM ${table} WHERE user_id = ? AND request_key = ?`, row.user_id, key);
  return { ...row, request_key: isTaken ? null : key, request_hash: requestHash(fields.map((field) => row[field])) };
}

const LOGGED = "id, user_id, request_key, version, created_at, updated_at, deleted_at";

const MEALS: Kind = {
  name: "meals",
  table: "calorie_logs",
  select: `SELECT ${LOGGED}, description, consumed_date, calories, protein_g, carbs_g, fat_g, meal_type, source FROM calorie_logs`,
  adapt: (row, job) => keyed("calorie_logs", MEAL_FIELDS, row, job),
};

const WORKOUTS: Kind = {
  name: "workouts",
  table: "workouts",
  select: `SELECT ${LOGGED}, session_date, day_type, notes, distance_m AS rowing_distance_m, time_ms AS rowing_time_ms,
      (SELECT json_group_array(json_object('name', exercise, 'sets', json(sets)) ORDER BY exercise_index) FROM (
        SELECT exercise_index, exercise, json_group_array(json_object('reps', reps, 'weight_kg', weight_kg, 'target_reps', target_reps,
          'is_warmup', json(iif(is_warmup, 'true', 'false')), 'notes', workout_sets.notes) ORDER BY set_index) AS sets
        FROM workout_sets WHERE workout_sets.session_id = workout.id GROUP BY exercise_index)) AS exercises
    FROM workout_sessions AS workout LEFT JOIN rowing_results ON rowing_results.session_id = id`,
  // SQLite writes 40.0 where JavaScript writes 40.
  adapt(row, job) {
    const exercises = JSON.stringify(JSON.parse(v.parse(v.string(), row.exercises)));
    return keyed("workouts", WORKOUT_FIELDS, { ...row, exercises }, job);
  },
  after: (id, _sourceId, { tx, store }) => new Lifts(store.db).index(tx, id),
};

const WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)";
const RECURRENCE = new RegExp(`^(?:daily|weekly:(${WEEKDAY}(?:,${WEEKDAY})*))@((?:[01]\\d|2[0-3]):[0-5]\\d)$`);

/** From `daily@09:00` or `weekly:mon,wed@09:00`. */
export function readRecurrence(text: string): object | undefined {
  const [, days, time] = RECURRENCE.exec(text) ?? [];
  if (time === undefined) return undefined;
  return days === undefined ? { repeat: "daily", time } : { repeat: "weekly", weekdays: days.split(","), time };
}

const REMINDERS: Kind = {
  name: "reminders",
  table: "reminders",
  select: `SELECT id, user_id, kind, payload AS text, recurrence, status, iif(status = 'done', NULL, next_run_at) AS next_run_at,
    last_error, created_at, updated_at FROM jobs`,
  adapt(row) {
    if (row.status === "pending") return "tasks that were never confirmed";
    if (row.kind !== "notify" && row.kind !== "agent_task") return "reminders of an unknown kind";
    if (typeof row.recurrence !== "string") return row;
    const recurrence = readRecurrence(row.recurrence);
    if (!recurrence) return "reminders whose schedule cannot be read";
    // Here only a one-off fails for good, and a paused reminder can be resumed.
    return {
      ...row,
      recurrence: JSON.stringify(recurrence),
      status: row.status === "failed" ? "paused" : (row.status ?? null),
    };
  },
};

const SKILLS: Kind = {
  name: "skills",
  table: "user_skills",
  select: `SELECT id, user_id, name, description, body, origin, source_repo, source_path, source_sha, created_at, updated_at
    FROM user_skills WHERE deleted_at IS NULL`,
  adapt: (row, { store }) =>
    store.db.get(
      "SELECT 1 FROM user_skills WHERE user_id = ? AND name = ? AND draft_until IS NULL",
      row.user_id,
      row.name ?? null,
    )
      ? `the skill ${JSON.stringify(row.name)}, since its user has one of that name here`
      : row,
  after(id, sourceId, job) {
    const sql = "SELECT path, CAST(content AS BLOB) AS content FROM user_skill_files WHERE skill_id = ?";
    for (const file of job.source.all<Columns>(sql, sourceId))
      job.insert("user_skill_files", { ...file, skill_id: id });
  },
};

function importRow(job: Job, kind: Kind, row: Row, keepsNumber: boolean): void {
  const earlier = job.earlier(kind.name, row);
  if (earlier) {
    if (earlier.mark !== row.updated_at) job.leftOut.add(`changes to ${kind.name} that were imported before`);
    return;
  }
  const user = job.users.get(row.user_id);
  const owned = user ? { ...row, user_id: user.id } : `${kind.name} of no user`;
  const adapted = typeof owned === "string" ? owned : (kind.adapt?.(owned, job) ?? owned);
  if (typeof adapted === "string") return job.leftOut.add(adapted);
  const id = job.insert(kind.table, { ...adapted, id: keepsNumber ? row.id : null });
  kind.after?.(id, row.id, job);
  job.note(kind.name, row, row.updated_at);
  job.imported.add(kind.name);
  if (!keepsNumber) job.adjusted.add(`${kind.name} whose number was taken, and that have a new one`);
}

export function importRecords(job: Job): void {
  for (const kind of [MEALS, WORKOUTS, REMINDERS, SKILLS]) {
    // Old conversations cite these numbers. Rows that can keep theirs go first, before a new one is handed out.
    const { free = [], taken = [] } = Object.groupBy(job.source.all<Row>(kind.select), ({ id }) =>
      job.store.db.get(`SELECT 1 FROM ${kind.table} WHERE id = ?`, id) ? "taken" : "free",
    );
    for (const row of free) importRow(job, kind, row, true);
    for (const row of taken) importRow(job, kind, row, false);
  }
}
