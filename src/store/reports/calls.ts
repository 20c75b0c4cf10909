import type { Db } from "../db.ts";

export interface Call {
  /** Its span's name, such as `execute_tool add`. */
  name: string;
  at: number;
  env: string | null;
  ms: number;
  /** Null unless it failed. */
  error: string | null;
}

export function toolCallsInDatabase(db: Db, since: number, env: string | null, userId: number | null): Call[] {
  return db.all(
    `SELECT 'execute_tool ' || (detail ->> 'name') AS name, messages.created_at AS at, ?2 AS env, detail ->> 'ms' AS ms,
       iif(detail ->> 'status' IN ('failed', 'unknown'), detail ->> 'status', NULL) AS error
     FROM messages JOIN sessions ON sessions.id = session_id
     WHERE role = 'tool' AND messages.created_at >= ?1 AND detail ->> 'ms' IS NOT NULL AND (?3 IS NULL OR user_id = ?3)`,
    since,
    env,
    userId,
  );
}
