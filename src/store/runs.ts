import type { Clock } from "../base/clock.ts";
import type { Usage } from "../base/usage.ts";
import type { Db } from "./db.ts";
import type { Address, Origin } from "./inbox.ts";

export type RunStatus = "running" | "ok" | "error" | "stopped" | "limit";

/** A run as the API shows it. */
export interface RunRecord {
  run_id: string;
  session_id: string;
  status: RunStatus;
  error: string | null;
  model: string;
  first_seq: number;
  last_seq: number;
  model_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cached_input_tokens: number;
  reasoning_tokens: number;
  /** What the provider reported, and what was estimated for the calls of which it reported nothing. */
  cost_usd: number | null;
  estimated_usd: number | null;
  started_at: number;
  ended_at: number | null;
}

/** A run in progress, as the engine needs it. */
export interface LiveRun {
  id: string;
  sessionId: string;
  owner: string;
  /** Rises at each adoption. A write with an older epoch is refused. */
  epoch: number;
  model: string;
  firstSeq: number;
  modelCalls: number;
  transport: string;
  traceparent: string | null;
  /** Adoptions since its last step. */
  idleAdoptions: number;
  steppedAt: number;
}

export interface Failure {
  /** `refused` is a request that the provider would never take, so its turn was left out. */
  kind: "model" | "refused" | "tool" | "abandoned" | "internal";
  message: string;
}

/** One item of `calls_json`. */
export interface CallRecord {
  purpose?: string;
  model: string;
  finish_reason: string;
  /** Why a try gave no reply. What it cost is the run's, but it is not one of its `model_calls`. */
  failure?: string;
  response_id?: string;
  usage: Usage;
  started_at: number;
  ms: number;
  first_token_ms?: number;
  raw?: unknown;
}

export const RUN_COLUMNS = `run_id, session_id, status, error, model, first_seq, last_seq, model_calls, input_tokens, output_tokens,
  input_tokens + output_tokens AS total_tokens, cached_input_tokens, reasoning_tokens, cost_usd, estimated_usd, started_at, ended_at`;
const RECORD_BY_ID = `SELECT ${RUN_COLUMNS} FROM runs WHERE run_id = ?`;
const LIVE_IN_SESSION = `SELECT run_id AS id, session_id AS sessionId, owner, epoch, model, first_seq AS firstSeq, model_calls AS modelCalls,
  transport, traceparent, idle_adoptions AS idleAdoptions, stepped_at AS steppedAt FROM runs WHERE session_id = ? AND status = 'running'`;

export class Runs {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  start(
    sessionId: string,
    firstSeq: number,
    owner: string,
    model: string,
    { transport, replyTo, traceparent }: Origin,
  ): LiveRun {
    const id = this.clock.newId();
    const now = this.clock.now();
    this.db.run(
      `INSERT INTO runs (run_id, session_id, status, model, first_seq, last_seq, transport, reply_channel, reply_address, traceparent, owner, started_at, stepped_at)
       VALUES (?1, ?2, 'running', ?3, ?4, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?10)`,
      id,
      sessionId,
      model,
      firstSeq,
      transport,
      replyTo?.channel ?? null,
      replyTo?.address ?? null,
      traceparent ?? null,
      owner,
      now,
    );
    return {
      id,
      sessionId,
      owner,
      epoch: 0,
      model,
      firstSeq,
      modelCalls: 0,
      transport,
      traceparent: traceparent ?? null,
      idleAdoptions: 0,
      steppedAt: now,
    };
  }

  /** Records a model call made outside any turn, such as a summary, as a finished run with no rows. */
  addAside(sessionId: string, purpose: string, model: string, startedAt: number, error: string | null): string {
    const id = this.clock.newId();
    this.db.run(
      `INSERT INTO runs (run_id, session_id, purpose, status, error, model, first_seq, last_seq, started_at, ended_at)
       SELECT ?, id, ?, ?, ?, ?, next_seq, next_seq - 1, ?, ? FROM sessions WHERE id = ?`,
      id,
      purpose,
      error === null ? "ok" : "error",
      error,
      model,
      startedAt,
      this.clock.now(),
      sessionId,
    );
    return id;
  }

  live(sessionId: string): LiveRun | undefined {
    return this.db.get(LIVE_IN_SESSION, sessionId);
  }

  record(id: string): RunRecord | undefined {
    return this.db.get(RECORD_BY_ID, id);
  }

  /** Whether the session has had a turn that was not imported. */
  hasRunHere(sessionId: string): boolean {
    return this.db.get("SELECT 1 FROM runs WHERE session_id = ? AND transport IS NOT NULL", sessionId) !== undefined;
  }

  /** All of a session's runs, oldest first. */
  of(sessionId: string): Array<RunRecord & { purpose: string }> {
    return this.db.all(`SELECT purpose, ${RUN_COLUMNS} FROM runs WHERE session_id = ? ORDER BY rowid`, sessionId);
  }

  /** The session's newest turns, newest first. */
  turns(sessionId: string, limit: number): RunRecord[] {
    return this.db.all(
      `SELECT ${RUN_COLUMNS} FROM runs WHERE session_id = ? AND purpose = 'turn' ORDER BY rowid DESC LIMIT ?`,
      sessionId,
      limit,
    );
  }

  /** Notes progress. False if the run has ended or another process has adopted it. */
  step(run: LiveRun): boolean {
    const sql =
      "UPDATE runs SET stepped_at = ?, idle_adoptions = 0 WHERE run_id = ? AND epoch = ? AND status = 'running'";
    return this.db.run(sql, this.clock.now(), run.id, run.epoch) > 0;
  }

  adopt(run: LiveRun, owner: string): LiveRun {
    this.db.run(
      "UPDATE runs SET owner = ?, epoch = epoch + 1, idle_adoptions = idle_adoptions + 1 WHERE run_id = ?",
      owner,
      run.id,
    );
    return { ...run, owner, epoch: run.epoch + 1, idleAdoptions: run.idleAdoptions + 1 };
  }

  replyTo(id: string): Address | undefined {
    return this.db.get(
      "SELECT reply_channel AS channel, reply_address AS address FROM runs WHERE run_id = ? AND reply_channel IS NOT NULL",
      id,
    );
  }

  setReplyTo(id: string, { channel, address }: Address): void {
    this.db.run("UPDATE runs SET reply_channel = ?, reply_address = ? WHERE run_id = ?", channel, address, id);
  }

  addCall(id: string, call: CallRecord): void {
    const { usage } = call;
    this.db.run(
      `UPDATE runs SET model = iif(?10, ?1, model), model_calls = model_calls + ?10, input_tokens = input_tokens + ?2, output_tokens = output_tokens + ?3,
         cached_input_tokens = cached_input_tokens + ?4, cache_write_tokens = cache_write_tokens + ?5, reasoning_tokens = reasoning_tokens + ?6,
         cost_usd = coalesce(cost_usd + ?7, cost_usd, ?7), estimated_usd = coalesce(estimated_usd + ?11, estimated_usd, ?11),
         calls_json = json_insert(calls_json, '$[#]', json_set(?8, '$.call_index', model_calls))
       WHERE run_id = ?9`,
      call.model,
      usage.input_tokens,
      usage.output_tokens,
      usage.cached_input_tokens,
      usage.cache_write_tokens,
      usage.reasoning_tokens,
      usage.cost_usd,
      JSON.stringify(call),
      id,
      Number(call.failure === undefined),
      usage.estimate?.usd ?? null,
    );
  }

  failure(id: string): Failure | undefined {
    return this.db.get(
      "SELECT error_kind AS kind, error AS message FROM runs WHERE run_id = ? AND error IS NOT NULL",
      id,
    );
  }

  end(id: string, status: Exclude<RunStatus, "running">, failure?: Failure): void {
    this.db.run(
      `UPDATE runs SET status = ?, error = ?, error_kind = ?, ended_at = ?, last_seq = (SELECT next_seq - 1 FROM sessions WHERE id = session_id) WHERE run_id = ?`,
      status,
      failure?.message ?? null,
      failure?.kind ?? null,
      this.clock.now(),
      id,
    );
  }

  /** Whether a run's last model call ended at the model's output limit. */
  wasCutOff(id: string): boolean {
    return !!this.db.get(
      "SELECT 1 FROM runs WHERE run_id = ? AND calls_json ->> '$[#-1].finish_reason' = 'length'",
      id,
    );
  }
}
