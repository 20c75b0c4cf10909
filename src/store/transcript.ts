import * as v from "valibot";
import type { Clock } from "../base/clock.ts";
import { notFound } from "../base/errors.ts";
import type { Db, Tx } from "./db.ts";
import { Entry } from "./entries.ts";

export interface Row {
  seq: number;
  runId: string | null;
  createdAt: number;
  entry: Entry;
}

export interface Place {
  sessionId: string;
  seq: number;
}

interface Columns {
  seq: number;
  run_id: string | null;
  created_at: number;
  role: string;
  content: string;
  detail: string;
}

const SELECT = "SELECT seq, run_id, created_at, role, content, detail FROM messages";
const LAST_SEQ = Number.MAX_SAFE_INTEGER;

function toRow({ seq, run_id, created_at, role, content, detail }: Columns): Row {
  return { seq, runId: run_id, createdAt: created_at, entry: v.parse(Entry, { ...JSON.parse(detail), role, content }) };
}

function wellFormed(entry: Entry): Entry {
  return "content" in entry ? { ...entry, content: entry.content.toWellFormed() } : entry;
}

function toColumns(entry: Entry): [content: string, detail: string] {
  return ["content" in entry ? entry.content : "", JSON.stringify({ ...entry, role: undefined, content: undefined })];
}

/** Each session's rows, append-only. */
export class Transcript {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  append(tx: Tx, sessionId: string, runId: string | null, given: Entry, createdAt = this.clock.now()): Row {
    const entry = wellFormed(given);
    const session = tx.get<{ seq: number }>("SELECT next_seq AS seq FROM sessions WHERE id = ?", sessionId);
    if (!session) throw notFound("no such session");
    tx.run(
      "UPDATE sessions SET next_seq = next_seq + 1, message_count = message_count + ?, updated_at = ? WHERE id = ?",
      entry.role === "marker" ? 0 : 1,
      createdAt,
      sessionId,
    );
    tx.run(
      "INSERT INTO messages (session_id, seq, run_id, role, content, detail, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
      sessionId,
      session.seq,
      runId,
      entry.role,
      ...toColumns(entry),
      createdAt,
    );
    return { seq: session.seq, runId, createdAt, entry };
  }

  /** The only rewrite, for taking out what a user deleted. Every process then reads the session afresh. */
  redact(tx: Tx, sessionId: string, seq: number, entry: Entry): void {
    tx.run(
      "UPDATE messages SET content = ?, detail = ? WHERE session_id = ? AND seq = ?",
      ...toColumns(wellFormed(entry)),
      sessionId,
      seq,
    );
    tx.run("UPDATE sessions SET revision = revision + 1 WHERE id = ?", sessionId);
  }

  /** Messages and markers, both ends included. */
  range(sessionId: string, from = 0, to = LAST_SEQ): Row[] {
    return this.db
      .all<Columns>(`${SELECT} WHERE session_id = ? AND seq BETWEEN ? AND ? ORDER BY seq`, sessionId, from, to)
      .map(toRow);
  }

  /** The markers that were written since a run began, in its session and in that session's chat. */
  markersSince(runId: string): Place[] {
    return this.db.all(
      `SELECT sessions.id AS sessionId, seq FROM runs JOIN sessions AS own ON own.id = runs.session_id
       JOIN sessions ON sessions.id IN (own.id, own.parent_id) CROSS JOIN messages ON messages.session_id = sessions.id
       WHERE runs.run_id = ? AND role = 'marker' AND seq >= iif(sessions.id = own.id, first_seq, 0) AND messages.created_at >= started_at`,
      runId,
    );
  }

  /** The markers that shape the context, such as summaries and notes. */
  markers(sessionId: string): Row[] {
    const shapes = "role = 'marker' AND detail ->> 'type' NOT IN ('started', 'output')";
    return this.db
      .all<Columns>(`${SELECT} INDEXED BY markers WHERE session_id = ? AND ${shapes} ORDER BY seq`, sessionId)
      .map(toRow);
  }

  /** The newest `limit` messages before `before`, oldest first. */
  messages(sessionId: string, { before = LAST_SEQ, limit = -1 }: { before?: number; limit?: number } = {}): Row[] {
    return this.db
      .all<Columns>(
        `${SELECT} WHERE session_id = ? AND seq < ? AND role <> 'marker' ORDER BY seq DESC LIMIT ?`,
        sessionId,
        before,
        limit,
      )
      .reverse()
      .map(toRow);
  }
}
