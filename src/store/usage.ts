// What each chat has used. Runs are summed a stretch at a time, so that years of them hold nobody up.
import type { Cost } from "../base/money.ts";
import type { Db } from "./db.ts";

const RUNS_PER_STEP = 2000;
const SLICE_MS = 5;
const COUNTS = ["runs", "model_calls", "input_tokens", "output_tokens", "cached_input_tokens"] as const;
const AMOUNTS = ["cost_usd", "estimated_usd"] as const;

type Totals = Record<(typeof COUNTS)[number], number> & Cost;

export interface SessionUsage extends Totals {
  session_id: string;
  name: string;
}

function* stretches(db: Db, sessionId: string): Generator<Totals> {
  for (let after = 0, isFull = true; isFull; ) {
    const { last, ...totals } = db.one<Totals & { last: number }>(
      `SELECT max(id) AS last, count(*) AS runs, sum(model_calls) AS model_calls, sum(input_tokens) AS input_tokens,
         sum(output_tokens) AS output_tokens, sum(cached_input_tokens) AS cached_input_tokens, sum(cost_usd) AS cost_usd,
         sum(estimated_usd) AS estimated_usd
       FROM (SELECT rowid AS id, * FROM runs WHERE session_id = ? AND rowid > ? ORDER BY rowid LIMIT ${RUNS_PER_STEP})`,
      sessionId,
      after,
    );
    if (totals.runs > 0) yield totals;
    [after, isFull] = [last, totals.runs === RUNS_PER_STEP];
  }
}

function add(sum: Totals, more: Totals): void {
  for (const name of COUNTS) sum[name] += more[name];
  for (const name of AMOUNTS) if (more[name] !== null) sum[name] = (sum[name] ?? 0) + more[name];
}

/** Totals for each chat that has a run, its tasks included, by name. */
export async function usageOf(db: Db, userId: number): Promise<SessionUsage[]> {
  const sessions = db.all<{ id: string; session_id: string; name: string }>(
    `SELECT own.id, chat.id AS session_id, chat.name FROM sessions AS own
     JOIN sessions AS chat ON chat.id = coalesce(own.parent_id, own.id)
     WHERE own.user_id = ? AND chat.name IS NOT NULL ORDER BY chat.name`,
    userId,
  );
  const chats = new Map<string, SessionUsage>();
  let deadline = 0;
  for (const { id, ...chat } of sessions) {
    for (const totals of stretches(db, id)) {
      const sum = chats.get(chat.session_id);
      if (sum) add(sum, totals);
      else chats.set(chat.session_id, { ...chat, ...totals });
      if (performance.now() < deadline) continue;
      await new Promise(setImmediate);
      deadline = performance.now() + SLICE_MS;
    }
  }
  return [...chats.values()];
}
