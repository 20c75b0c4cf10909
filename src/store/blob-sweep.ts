// Erases the blobs that nobody wants any more, and the parts of deleted ones.
import type { Clock } from "../base/clock.ts";
import type { Chore } from "./chores.ts";
import type { Db } from "./db.ts";

/** A blob that is written ahead has none yet, and its process in place of a run. */
export const NO_SESSION = "";

export function blobSweep(db: Db, clock: Clock): Chore {
  const deleted = (): string | undefined => db.get<{ id: string }>("SELECT id FROM deleted_blobs LIMIT 1")?.id;
  /** One whose writer died, or that has expired and is not waiting to be delivered. */
  const unwanted = (): string | undefined =>
    db.get<{ id: string }>(
      `SELECT id FROM blobs WHERE session_id = ? AND run_id NOT IN (SELECT id FROM processes)
       UNION ALL SELECT id FROM blobs WHERE expires_at < ?
       AND id NOT IN (SELECT payload ->> '$.file.id' FROM outbox WHERE payload ->> '$.kind' = 'file') LIMIT 1`,
      NO_SESSION,
      clock.now(),
    )?.id;
  return {
    isDue: () => (deleted() ?? unwanted()) !== undefined,
    step() {
      const id = deleted();
      const onePart = "DELETE FROM blob_parts WHERE rowid = (SELECT rowid FROM blob_parts WHERE blob_id = ?)";
      if (id === undefined) db.run("DELETE FROM blobs WHERE id = ?", unwanted() ?? null);
      else if (db.run(onePart, id) === 0) db.run("DELETE FROM deleted_blobs WHERE id = ?", id);
    },
    isBulky: true,
    erases: true,
  };
}
