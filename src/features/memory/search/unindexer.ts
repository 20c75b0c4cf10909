// Takes deleted sessions out of the index. Deleting a text only marks it as gone, so the index is then rewritten.
import type { Chore } from "../../../store/chores.ts";
import type { Db, Tx } from "../../../store/db.ts";
import { rowidRange } from "./keys.ts";

const PAGES_PER_STEP = 100;

/** To FTS5, a negative count starts a merge of all segments, and a positive one carries it on. */
function rewriteSome(tx: Tx): void {
  const isStart = tx.run("UPDATE search_cursor SET rewrite = 'begun' WHERE rewrite = 'due'") > 0;
  const { before } = tx.one<{ before: number }>("SELECT total_changes() AS before");
  tx.run("INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)", (isStart ? -1 : 1) * PAGES_PER_STEP);
  // A merge that finds nothing to do counts as one change at most.
  tx.run("UPDATE search_cursor SET rewrite = NULL WHERE total_changes() - ? <= 1", before);
}

export function unindexing(db: Db): Chore {
  const deleted = (): { id: number; userId: number } | undefined =>
    db.get("SELECT id, user_id AS userId FROM passages WHERE session_id IS NULL LIMIT 1");
  return {
    isDue: () => (deleted() ?? db.get("SELECT 1 FROM search_cursor WHERE rewrite IS NOT NULL")) !== undefined,
    step(tx) {
      const passage = deleted();
      if (!passage) return rewriteSome(tx);
      const { id, userId } = passage;
      tx.run("DELETE FROM search_index WHERE rowid BETWEEN ? AND ?", ...rowidRange(userId, id, id));
      tx.run("DELETE FROM passages WHERE id = ?", id);
      tx.run("UPDATE search_cursor SET rewrite = 'due'");
    },
    erases: true,
  };
}
