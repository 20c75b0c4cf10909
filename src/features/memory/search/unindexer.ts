// Takes deleted sessions out of the index. Deleting a text only marks it as gone, so the index is then rewritten.
import type { Chore } from "../../../store/chores.ts";
import type { Db } from "../../../store/db.ts";
import { rowidRange } from "./keys.ts";

export function unindexing(db: Db): Chore {
  const deleted = (): { id: number; userId: number } | undefined =>
    db.get("SELECT id, user_id AS userId FROM passages WHERE session_id IS NULL LIMIT 1");
  return {
    isDue: () => (deleted() ?? db.get("SELECT 1 FROM search_cursor WHERE rewrite IS NOT NULL")) !== undefined,
    step(tx) {
      const passage = deleted();
      tx.run("UPDATE search_cursor SET rewrite = ?", passage ? "due" : null);
      if (!passage) return void tx.run("INSERT INTO search_index (search_index) VALUES ('optimize')");
      tx.run(
        "DELETE FROM search_index WHERE rowid BETWEEN ? AND ?",
        ...rowidRange(passage.userId, passage.id, passage.id),
      );
      tx.run("DELETE FROM passages WHERE id = ?", passage.id);
    },
    erases: true,
  };
}
