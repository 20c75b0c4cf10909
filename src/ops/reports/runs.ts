// Runs as an operator looks at them: a list, and one run's steps in time.
import { invalid, notFound } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { Db } from "../../store/db.ts";
import type { Output } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import { type CallRecord, RUN_COLUMNS, type RunRecord } from "../../store/runs.ts";
import type { Row } from "../../store/transcript.ts";
import { OWNER } from "../../store/users.ts";

const DETAIL_BYTES = 70;

export interface ListedRun extends RunRecord {
  purpose: string;
  session: string;
  user: string;
  transport: string | null;
  traceparent: string | null;
  /** How often another process took it over. */
  resumed: number;
}

const LISTED = `SELECT ${RUN_COLUMNS}, purpose, coalesce(name, title, '') AS session, transport, traceparent, epoch AS resumed,
    coalesce((SELECT transport || ':' || external_id FROM identities WHERE user_id = sessions.user_id ORDER BY created_at LIMIT 1), '') AS user
  FROM runs JOIN (SELECT id, user_id, parent_id, name, title FROM sessions) AS sessions ON sessions.id = session_id`;

export interface RunFilter {
  userId: number | null;
  /** A chat, with its tasks. */
  sessionId: string | null;
  status: string | null;
  limit: number;
}

/** Newest first. */
export function listRuns(db: Db, { userId, sessionId, status, limit }: RunFilter): ListedRun[] {
  return db.all(
    `${LISTED} WHERE (?1 IS NULL OR user_id = ?1) AND (?2 IS NULL OR ?2 IN (session_id, parent_id)) AND (?3 IS NULL OR status = ?3)
     ORDER BY runs.rowid DESC LIMIT ?4`,
    userId,
    sessionId,
    status,
    limit,
  );
}

/** By its id, or the end of it. */
export function findRun(db: Db, id: string): ListedRun {
  const [run, another] = db.all<ListedRun>(`${LISTED} WHERE substr(run_id, -length(?1)) = lower(?1) LIMIT 2`, id);
  if (!run) throw notFound(`there is no run ${id}; \`athena runs\` lists them`);
  if (another) throw invalid(`more than one run's id ends in ${id}; give more of it`);
  return run;
}

/** The id of the session with this id or name. Where users share a name, it means the owner's. */
export function findSession(db: Db, idOrName: string, userId: number | null): string {
  const [first, second] = db.all<{ id: string; userId: number }>(
    `SELECT id, user_id AS userId FROM sessions WHERE ?1 IN (id, name) AND (?2 IS NULL OR user_id = ?2) ORDER BY user_id LIMIT 2`,
    idOrName.trim().normalize(),
    userId,
  );
  if (!first) throw notFound(`there is no session named "${idOrName}"`);
  if (second && first.userId !== OWNER.id) throw invalid(`several users have a session "${idOrName}"; add --user`);
  return first.id;
}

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

export function timeline({ db, transcript }: Store, run: ListedRun): Step[] {
  // An imported run's calls have no timings.
  const calls = db
    .all<{ value: string }>(
      "SELECT value FROM runs, json_each(calls_json) WHERE run_id = ? AND value ->> 'ms' IS NOT NULL",
      run.run_id,
    )
    .map(({ value }): CallRecord => JSON.parse(value));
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
