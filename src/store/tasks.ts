// Child sessions, seen as tasks.
import * as v from "valibot";
import { shortId } from "../base/text.ts";
import type { Db, Tx } from "./db.ts";
import type { SessionKind } from "./sessions.ts";
import type { User } from "./users.ts";

/** For each user, background and scheduled tasks together. Claude Code jobs have a limit of their own. */
export const MAX_RUNNING_TASKS = 4;

export const Task = v.object({
  id: v.string(),
  session_id: v.string(),
  parent_id: v.string(),
  kind: v.string(),
  title: v.string(),
  /** `waiting` is for the user's approval. */
  status: v.picklist(["running", "waiting", "ok", "error", "stopped", "limit"]),
  started_at: v.number(),
  ended_at: v.nullable(v.number()),
});
export type Task = v.InferOutput<typeof Task>;

/** What users and the model call the task that runs in this session. */
export function taskIdOf(sessionId: string): string {
  return shortId(sessionId, 6);
}

export function isUnfinished({ status }: Task): boolean {
  return status === "running" || status === "waiting";
}

export function runningTasks(db: Db, user: User, kinds: SessionKind[] = ["task", "scheduled"]): number {
  return db.one<{ count: number }>(
    `SELECT count(*) AS count FROM runs INDEXED BY one_run_at_a_time CROSS JOIN sessions ON id = session_id
     WHERE status = 'running' AND user_id = ? AND kind IN (SELECT value FROM json_each(?))`,
    user.id,
    JSON.stringify(kinds),
  ).count;
}

/** Newest first. */
export function tasksOf(db: Db, user: User, now: number): Task[] {
  const rows = db.all<Omit<Task, "id">>(
    `SELECT session_id, parent_id, kind, title, created_at AS started_at, ended_at,
       iif(status <> 'running' AND id IN (SELECT session_id FROM approvals WHERE expires_at > ?), 'waiting', status) AS status
     FROM sessions CROSS JOIN runs
       ON runs.rowid = (SELECT max(rowid) FROM runs WHERE session_id = sessions.id AND purpose = 'turn')
     WHERE user_id = ? AND name IS NULL AND parent_id IS NOT NULL ORDER BY sessions.rowid DESC`,
    now,
    user.id,
  );
  return rows.map((row) => ({ id: taskIdOf(row.session_id), ...row }));
}

/** Each run of a scheduled task has a session of its own. These are the user's that have not been deleted. */
export function scheduledSessions(tx: Tx, user: User): Array<{ id: string; created_at: number }> {
  return tx.all(
    "SELECT id, created_at FROM sessions WHERE user_id = ? AND name IS NULL AND kind = 'scheduled'",
    user.id,
  );
}

/** The sessions of a chat's jobs that have a run in progress. */
export function runningJobs(db: Db, chatId: string): string[] {
  const sql =
    "SELECT id FROM runs JOIN sessions ON id = session_id WHERE status = 'running' AND kind = 'job' AND parent_id = ?";
  return db.all<{ id: string }>(sql, chatId).map(({ id }) => id);
}
