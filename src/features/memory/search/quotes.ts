// What `recall` copied from one session into another goes when the first is deleted. Call each write inside a transaction.
import type { Db, Tx } from "../../../store/db.ts";
import type { Store } from "../../../store/index.ts";

export const RECALL = "recall";
const REMOVED = "This result is removed, because it quoted a session that the user has deleted.";

export function noteQuotes(db: Db, runId: string, quoted: ReadonlyArray<{ sessionId: string }>): void {
  for (const { sessionId } of quoted) db.run("INSERT OR IGNORE INTO quotes VALUES (?, ?)", sessionId, runId);
}

function staleQuote(db: Db): { runId: string } | undefined {
  return db.get("SELECT run_id AS runId FROM quotes WHERE source_id IS NULL LIMIT 1");
}

export function hasStaleQuotes(db: Db): boolean {
  return staleQuote(db) !== undefined;
}

export function removeStaleQuote(tx: Tx, { db, runs, transcript }: Store): void {
  const runId = staleQuote(db)?.runId;
  const run = runId && runs.record(runId);
  if (!run) return;
  for (const { seq, entry } of transcript.range(run.session_id, run.first_seq, run.ended_at ? run.last_seq : undefined))
    if (entry.role === "tool" && entry.name === RECALL)
      transcript.redact(tx, run.session_id, seq, { ...entry, content: REMOVED });
  db.run("DELETE FROM quotes WHERE run_id = ?", run.run_id);
}
