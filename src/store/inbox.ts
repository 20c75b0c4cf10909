import * as v from "valibot";
import type { Db } from "./db.ts";
import { FileRefs } from "./entries.ts";

/** A place that a pushing channel can send to, such as a messenger's chat. */
export const Address = v.object({ channel: v.string(), address: v.string() });
export type Address = v.InferOutput<typeof Address>;

const Origin = v.object({
  transport: v.string(),
  replyTo: v.optional(Address),
  traceparent: v.optional(v.string()),
});
/** Where an input came from, and so where its reply goes. */
export type Origin = v.InferOutput<typeof Origin>;

const Call = v.object({ tool: v.string(), arguments: v.string(), payload: v.optional(v.unknown()) });

const Input = v.variant("kind", [
  v.object({
    kind: v.literal("message"),
    origin: Origin,
    text: v.string(),
    sentAt: v.number(),
    context: v.optional(v.string()),
    attachments: v.optional(FileRefs),
    /** Shown to the user when the message is taken up. */
    notice: v.optional(v.string()),
    /** It holds someone else's text. */
    taints: v.optional(v.boolean()),
    /** It joins a run in progress instead of waiting for its own. */
    steers: v.optional(v.boolean()),
  }),
  /** The call with which a task begins. */
  v.object({ kind: v.literal("call"), origin: Origin, ...Call.entries }),
  /** The answers to a card, each of which resumes the work that it paused. */
  v.object({ kind: v.literal("approved"), origin: Origin, calls: v.array(Call) }),
  v.object({ kind: v.literal("declined"), origin: Origin, tools: v.string() }),
  /** Carry on from wherever the transcript stands. */
  v.object({ kind: v.literal("continue"), origin: Origin }),
]);
export type Input = v.InferOutput<typeof Input>;

export interface WaitingInput {
  id: number;
  owner: string;
  input: Input;
}

export class Inbox {
  constructor(private readonly db: Db) {}

  add(sessionId: string, key: string | undefined, owner: string, input: Input): number {
    return this.db.insert(
      "INSERT INTO inbox (session_id, key, owner, payload) VALUES (?, ?, ?, ?)",
      sessionId,
      key ?? null,
      owner,
      JSON.stringify(input),
    );
  }

  /** An input that never had to wait is in the transcript already, so only its key is kept. */
  addBegun(sessionId: string, key: string, owner: string, runId: string): void {
    this.db.run("INSERT INTO inbox (session_id, key, owner, run_id) VALUES (?, ?, ?, ?)", sessionId, key, owner, runId);
  }

  /** Whether the session has a run in progress or an input waiting. */
  isBusy(sessionId: string): boolean {
    const sql = `SELECT 1 FROM runs WHERE session_id = ?1 AND status = 'running'
      UNION ALL SELECT 1 FROM inbox INDEXED BY inbox_waiting WHERE session_id = ?1 AND run_id IS NULL`;
    return this.db.get(sql, sessionId) !== undefined;
  }

  withKey(sessionId: string, key: string): number | undefined {
    return this.db.get<{ id: number }>("SELECT id FROM inbox WHERE session_id = ? AND key = ?", sessionId, key)?.id;
  }

  /** The session's oldest input that has no run yet. */
  next(sessionId: string): WaitingInput | undefined {
    const row = this.db.get<{ id: number; owner: string; payload: string }>(
      "SELECT id, owner, payload FROM inbox INDEXED BY inbox_waiting WHERE session_id = ? AND run_id IS NULL ORDER BY id LIMIT 1",
      sessionId,
    );
    return row && { id: row.id, owner: row.owner, input: v.parse(Input, JSON.parse(row.payload)) };
  }

  waitingCount(sessionId: string): number {
    return this.db.one<{ count: number }>(
      "SELECT count(*) AS count FROM inbox INDEXED BY inbox_waiting WHERE session_id = ? AND run_id IS NULL",
      sessionId,
    ).count;
  }

  /** Whether any of the session's waiting inputs is this process's. */
  holdsAny(sessionId: string, owner: string): boolean {
    const sql = "SELECT 1 FROM inbox INDEXED BY inbox_waiting WHERE session_id = ? AND run_id IS NULL AND owner = ?";
    return this.db.get(sql, sessionId, owner) !== undefined;
  }

  lastWaiting(sessionId: string): number | undefined {
    const sql =
      "SELECT id FROM inbox INDEXED BY inbox_waiting WHERE session_id = ? AND run_id IS NULL ORDER BY id DESC";
    return this.db.get<{ id: number }>(sql, sessionId)?.id;
  }

  assign(id: number, runId: string): void {
    this.db.run("UPDATE inbox SET run_id = ?, payload = NULL WHERE id = ?", runId, id);
  }

  /** The input's run: null while it waits, undefined once its session is gone. */
  runOf(sessionId: string, id: number): string | null | undefined {
    return this.db.get<{ run_id: string | null }>(
      "SELECT run_id FROM inbox WHERE id = ? AND session_id = ?",
      id,
      sessionId,
    )?.run_id;
  }

  /** Sessions with a run in progress or an input waiting. */
  busySessions(): string[] {
    return this.db
      .all<{ session_id: string }>(
        `SELECT session_id FROM inbox INDEXED BY inbox_waiting WHERE run_id IS NULL
         UNION SELECT session_id FROM runs INDEXED BY one_run_at_a_time WHERE status = 'running'`,
      )
      .map((row) => row.session_id);
  }

  /** The start of each message that was accepted and is not yet in the transcript, oldest first. */
  waitingTexts(sessionId: string, maxChars: number): string[] {
    const sql = `SELECT substr(payload ->> 'text', 1, ?) AS text FROM inbox INDEXED BY inbox_waiting
      WHERE session_id = ? AND run_id IS NULL AND payload ->> 'kind' = 'message' ORDER BY id`;
    return this.db.all<{ text: string }>(sql, maxChars, sessionId).map(({ text }) => text);
  }
}
