// What `recall` copied from one session into another goes when the first is deleted.
import type { Chore } from "../../../store/chores.ts";
import type { Tx } from "../../../store/db.ts";
import type { Store } from "../../../store/index.ts";

export const RECALL = "recall";
const REMOVED = "This result is removed, because it quoted a session that the user has deleted.";

export function noteQuotes(tx: Tx, runId: string, quoted: ReadonlyArray<{ sessionId: string }>): void {
  for (const { sessionId } of quoted) tx.run("INSERT OR IGNORE INTO quotes VALUES (?, ?)", sessionId, runId);
}

export function removingQuotes({ db, runs, transcript }: Store): Chore {
  const stale = (): string | undefined =>
    db.get<{ id: string }>("SELECT run_id AS id FROM quotes WHERE source_id IS NULL LIMIT 1")?.id;
  return {
    isDue: () => stale() !== undefined,
    step(tx) {
      const run = runs.record(stale() ?? "");
      if (!run) return;
      const rows = transcript.range(run.session_id, run.first_seq, run.ended_at ? run.last_seq : undefined);
      for (const { seq, entry } of rows)
        if (entry.role === "tool" && entry.name === RECALL)
          transcript.redact(tx, run.session_id, seq, { ...entry, content: REMOVED });
      tx.run("DELETE FROM quotes WHERE run_id = ?", run.run_id);
    },
    erases: true,
  };
}
