// What the HTTP API reads from the engine's tables, and nobody else does.
import type { Db } from "./db.ts";

/** The start of each message that was accepted and is not yet in the transcript, oldest first. */
export function waitingTexts(db: Db, sessionId: string, maxChars: number): string[] {
  const sql = `SELECT substr(payload ->> 'text', 1, ?) AS text FROM inbox INDEXED BY inbox_waiting
    WHERE session_id = ? AND run_id IS NULL AND payload ->> 'kind' = 'message' ORDER BY id`;
  return db.all<{ text: string }>(sql, maxChars, sessionId).map(({ text }) => text);
}

/** Whether a run's last model call ended at the model's output limit. */
export function wasCutOff(db: Db, runId: string): boolean {
  return !!db.get("SELECT 1 FROM runs WHERE run_id = ? AND calls_json ->> '$[#-1].finish_reason' = 'length'", runId);
}

type Charges = Array<{ model: string; usd: number; estimated_usd: number }>;

export function chargesByModel(db: Db, userId: number, from: number, before: number): Charges {
  const sql = `SELECT model, total(charged_usd) AS usd, total(charged_usd) FILTER (WHERE cost_usd IS NULL) AS estimated_usd
    FROM spend WHERE at >= ? AND at < ? AND user_id = ? GROUP BY model`;
  return db.all(sql, from, before, userId);
}
