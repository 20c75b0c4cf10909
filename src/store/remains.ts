// What a deleted session leaves in the large tables. Nothing can reach it, and it goes a short step at a time.
import type { Db } from "./db.ts";

const ROWS_PER_STEP = { blobs: 1, messages: 200, runs: 200, inbox: 200 };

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
  const emptied = Object.entries(ROWS_PER_STEP).map(([table, rows]) => {
    const some = `SELECT rowid FROM ${table} WHERE session_id = ? LIMIT ${rows}`;
    return db.run(`DELETE FROM ${table} WHERE rowid IN (${some})`, id) < rows;
  });
  if (emptied.every(Boolean)) db.run("DELETE FROM deleted_sessions WHERE id = ?", id);
}
