import type { Cost } from "../../base/money.ts";
import type { Db } from "../db.ts";

export interface CostRow extends Cost {
  day: string;
  model: string;
  runs: number;
  failures: number;
  model_calls: number;
  tokens: number;
}

/**
 * Calls, tokens and cost come from the ledger, which also has failed tries, voice, search and deleted sessions.
 * Imported runs, known by their untimed calls, are not in it, so their own totals stand in.
 */
const BY_DAY_AND_MODEL = `
  WITH ran AS (
    SELECT date(started_at / 1000, 'unixepoch') AS day, model, count(*) AS runs, sum(status = 'error') AS failures,
      sum(model_calls * imported) AS calls, sum((input_tokens + output_tokens) * imported) AS tokens,
      sum(iif(imported, cost_usd, NULL)) AS cost, NULL AS estimated
    FROM (SELECT runs.*, owner IS NULL AND calls_json ->> '$[0].ms' IS NULL AS imported
          FROM runs JOIN sessions ON sessions.id = session_id WHERE started_at >= ?1 AND (?2 IS NULL OR user_id = ?2))
    GROUP BY day, model),
  paid AS (
    SELECT date(at / 1000, 'unixepoch') AS day, model, 0, 0, count(*), sum(tokens), sum(cost_usd),
      sum(charged_usd) FILTER (WHERE cost_usd IS NULL AND charged_usd > 0)
    FROM spend WHERE at >= ?1 AND (?2 IS NULL OR user_id = ?2) GROUP BY day, model)
  SELECT day, model, sum(runs) AS runs, sum(failures) AS failures, sum(calls) AS model_calls, sum(tokens) AS tokens,
    round(sum(cost), 9) AS cost_usd, round(sum(estimated), 9) AS estimated_usd
  FROM (SELECT * FROM ran UNION ALL SELECT * FROM paid) GROUP BY day, model ORDER BY day, model`;

export function costReport(db: Db, since: number, userId: number | null): CostRow[] {
  return db.all(BY_DAY_AND_MODEL, since, userId);
}
