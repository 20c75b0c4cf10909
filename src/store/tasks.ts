// Child sessions, seen as tasks.
import { shortId } from "../base/text.ts";
import type { Db } from "./db.ts";
import type { RunStatus } from "./runs.ts";
import type { SessionKind } from "./sessions.ts";
import type { User } from "./users.ts";

/** For each user, background and scheduled tasks together. Claude Code jobs have a limit of their own. */
export const MAX_RUNNING_TASKS = 4;

export interface Task {
  id: string;
  session_id: string;
  parent_id: string;
  kind: SessionKind;
  title: string;
  /** `waiting` is for the user's approval. */
  status: RunStatus | "waiting";
  started_at: number;
  ended_at: number | null;
}

/** What users and the model call the task that runs in this session. */
export function taskIdOf(sessionId: string): string {
  return shortId(sessionId, 6);
}

export function isUnfinished({ status }: Task): boolean {
  return status === "running" || status === "waiting";
}

export function runningTasks(db: Db, user: User): number {
  return db.one<{ count: number }>(
    `SELECT count(*) AS count FROM runs INDEXED BY one_run_at_a_time CROSS JOIN sessions ON id = session_id
     WHERE status = 'running' AND user_id = ? AND kind IN ('task', 'scheduled')`,
    user.id,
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
