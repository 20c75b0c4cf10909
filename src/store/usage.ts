import type { Cost } from "../base/money.ts";
import type { Db } from "./db.ts";

export interface SessionUsage extends Cost {
  session_id: string;
  name: string;
  runs: number;
  model_calls: number;
  input_tokens: number;
  output_tokens: number;
  cached_input_tokens: number;
}

/** Totals for each chat that has a run, its tasks included, by name. */
export function usageOf(db: Db, userId: number): SessionUsage[] {
  return db.all(
    `SELECT chat.id AS session_id, chat.name, count(*) AS runs, sum(model_calls) AS model_calls,
       sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cached_input_tokens) AS cached_input_tokens,
       sum(cost_usd) AS cost_usd, sum(estimated_usd) AS estimated_usd
     FROM sessions AS own JOIN sessions AS chat ON chat.id = coalesce(own.parent_id, own.id) JOIN runs ON session_id = own.id
     WHERE own.user_id = ? AND chat.name IS NOT NULL GROUP BY chat.name ORDER BY chat.name`,
    userId,
  );
}
