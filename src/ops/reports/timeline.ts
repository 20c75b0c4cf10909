// One run's steps in time.
import { excerpt } from "../../base/text.ts";
import type { Output } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import { timedCalls } from "../../store/reports/runs.ts";
import type { CallRecord, RunRecord } from "../../store/runs.ts";
import type { Row } from "../../store/transcript.ts";

const DETAIL_BYTES = 70;

export interface Step {
  kind: "user" | "model" | "tool" | "host";
  name: string;
  /** From the start of the run. */
  at_ms: number;
  ms: number;
  first_token_ms?: number;
  tokens?: number;
  cost_usd?: number | null;
  status?: string;
  detail: string;
}

function describeOutput(output: Output): string {
  if (output.kind === "file") return output.file.name;
  return output.kind === "approval" ? output.summary : output.text;
}

function modelStep({ model, started_at, ms, first_token_ms, usage, failure }: CallRecord, detail: string): Step {
  const tokens = usage.input_tokens + usage.output_tokens;
  return {
    kind: "model",
    name: model,
    at_ms: started_at,
    ms,
    first_token_ms,
    tokens,
    cost_usd: usage.cost_usd,
    status: failure === undefined ? undefined : "failed",
    detail: failure ?? detail,
  };
}

/** Takes from `calls` the next one that gave a reply, and the failed tries before it. */
function takeReply(calls: CallRecord[], detail: string): Step[] {
  return calls
    .splice(0, calls.findIndex(({ failure }) => failure === undefined) + 1)
    .map((call) => modelStep(call, detail));
}

/** A row is stamped when it is saved, which for a tool is at its end. */
function stepsOf({ entry, createdAt }: Row, calls: CallRecord[]): Step | Step[] {
  const instant = { at_ms: createdAt, ms: 0 };
  if (entry.role === "user") return { kind: "user", name: "", ...instant, detail: entry.content };
  if (entry.role === "tool") {
    const { name, ms = 0, status = "ok", content } = entry;
    return { kind: "tool", name, at_ms: createdAt - ms, ms, status, detail: content };
  }
  if (entry.role === "assistant") {
    const detail = entry.calls?.map((call) => `${call.name} ${call.arguments}`).join(", ") ?? entry.content;
    const timed = entry.host ? [] : takeReply(calls, detail);
    return timed.length > 0 ? timed : { kind: entry.host ? "host" : "model", name: "", ...instant, detail };
  }
  if (entry.type === "output")
    return { kind: "host", name: entry.output.kind, ...instant, detail: describeOutput(entry.output) };
  if (entry.type === "note" && entry.topic === "blank") return takeReply(calls, "(a blank reply)");
  return entry.type === "summary" ? { kind: "host", name: "summary", ...instant, detail: entry.content } : [];
}

export function timeline({ db, transcript }: Store, run: RunRecord): Step[] {
  const calls = timedCalls(db, run.run_id);
  const rows = transcript
    .range(run.session_id, run.first_seq, run.status === "running" ? undefined : run.last_seq)
    .filter(({ runId }) => runId === run.run_id);
  const steps = rows.flatMap((row) => stepsOf(row, calls));
  return [...steps, ...calls.map((call) => modelStep(call, call.purpose ?? "(a blank reply)"))].map((step) => ({
    ...step,
    at_ms: Math.max(0, step.at_ms - run.started_at),
    detail: excerpt(step.detail, DETAIL_BYTES),
  }));
}
