import * as v from "valibot";
import { tryJson } from "../../base/parse.ts";
import type { RunRecord } from "../../store/runs.ts";
import type { Columns } from "./job.ts";

export interface SourceRun extends Omit<RunRecord, "session_id" | "total_tokens" | "cost_usd"> {
  cache_write_tokens: number;
  calls_json: string;
  ended_at: number;
}

export const RUNS_OF_SESSION = `SELECT run_id, status, error, model, first_seq, last_seq, model_calls, input_tokens, output_tokens,
  cached_input_tokens, cache_creation_input_tokens AS cache_write_tokens, reasoning_tokens, calls_json, started_at, ended_at
  FROM runs WHERE session_id = ? ORDER BY started_at, first_seq`;

const tokens = v.fallback(v.number(), 0);
const Usage = v.object({
  input_tokens: tokens,
  output_tokens: tokens,
  cached_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  reasoning_tokens: tokens,
});
const Calls = v.fallback(v.array(v.looseObject({})), []);
const Priced = v.object({ usage: v.object({ cost: v.number() }) });

/** A run's row, but for its session and its place there. */
export function runColumns(run: SourceRun): Columns {
  const calls = v.parse(Calls, [tryJson(run.calls_json)].flat()).map((call) => {
    const { cache_creation_input_tokens: cache_write_tokens, ...counted } = v.parse(Usage, Object(call.usage));
    const cost_usd = v.is(Priced, call.raw) ? call.raw.usage.cost : null;
    return { model: run.model, ...call, purpose: call.purpose, usage: { ...counted, cache_write_tokens, cost_usd } };
  });
  const costs = calls.flatMap(({ usage }) => usage.cost_usd ?? []);
  const failed = run.status !== "ok";
  return {
    ...run,
    purpose: calls[0]?.purpose === "compaction" ? "compaction" : "turn",
    status: failed ? "error" : "ok",
    error_kind: failed ? "model" : null,
    cost_usd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null,
    calls_json: JSON.stringify(calls),
  };
}
