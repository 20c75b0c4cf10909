// What a deleted session leaves in the three large tables. Nothing can reach it, and it goes a short step at a time.
import type { Db } from "./db.ts";

const ROWS_PER_STEP = 200;

function deletedSession(db: Db): string | undefined {
  return db.get<{ id: string }>("SELECT id FROM deleted_sessions LIMIT 1")?.id;
}

export function hasRemains(db: Db): boolean {
  return deletedSession(db) !== undefined;
}

/** Call it inside a transaction. */
export function sweepSome(db: Db): void {
  const id = deletedSession(db);
  if (id === undefined) return;
  const swept = ["messages", "runs", "inbox"].map((table) =>
    db.run(
      `DELETE FROM ${table} WHERE rowid IN (SELECT rowid FROM ${table} WHERE session_id = ? LIMIT ${ROWS_PER_STEP})`,
      id,
    ),
  );
  if (swept.every((rows) => rows < ROWS_PER_STEP)) db.run("DELETE FROM deleted_sessions WHERE id = ?", id);
}
