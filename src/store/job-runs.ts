import type { Db } from "./db.ts";
import type { User } from "./users.ts";

/** How many of the user's sessions of the kind `job` have a run in progress. */
export function countRunningJobs(db: Db, user: User): number {
  const sql = `SELECT count(*) AS count FROM runs INDEXED BY one_run_at_a_time CROSS JOIN sessions ON id = session_id
    WHERE status = 'running' AND user_id = ? AND kind = 'job'`;
  return db.one<{ count: number }>(sql, user.id).count;
}
