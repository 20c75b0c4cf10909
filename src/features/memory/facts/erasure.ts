// Takes a forgotten fact out of the transcripts: the notes that showed it, the calls that wrote it, and what the
// user was told of those. What the user and the model said to each other stays until its session is deleted.
import * as v from "valibot";
import { isRecord, tryJson } from "../../../base/parse.ts";
import type { Db, Tx } from "../../../store/db.ts";
import type { Entry, Output, ToolCall } from "../../../store/entries.ts";
import type { Store } from "../../../store/index.ts";
import { FACTS_TOPIC, factLabel } from "./profile.ts";

const ROWS_PER_STEP = 1000;
const GONE = "[forgotten]";
export const TOOL_PREFIX = "memory_";

/** How every notice about a fact begins. */
export function noticeHead(verb: "Remembered" | "Updated" | "Forgot", id: number): string {
  return `${verb} fact ${id}: `;
}

interface Forgotten {
  id: number;
  wordings: string[];
}

/** It matches in any case, since a sentence takes a fact in without its capital, but not inside a longer word. */
function patternOf(wording: string): RegExp {
  const start = /^[a-z\d]/i.test(wording) ? "(?<![a-z0-9])" : "";
  const end = /[a-z\d]$/i.test(wording) ? "(?![a-z0-9])" : "";
  return new RegExp(`${start}${RegExp.escape(wording)}${end}`, "giu");
}

function withoutText(text: string, { wordings }: Forgotten): string {
  const longestFirst = wordings.toSorted((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, wording) => rest.replace(patternOf(wording), GONE), text);
}

function cleanCall(call: ToolCall, { wordings }: Forgotten): ToolCall {
  const args = call.name.startsWith(TOOL_PREFIX) && tryJson(call.arguments);
  const text = isRecord(args) && typeof args.text === "string" ? args.text.trim().toLowerCase() : undefined;
  const wrote = isRecord(args) && wordings.some((wording) => wording.toLowerCase() === text);
  return wrote ? { ...call, arguments: JSON.stringify({ ...args, text: GONE }) } : call;
}

function cleanOutput(output: Output, fact: Forgotten): Output {
  if (output.kind === "approval" && output.tool.startsWith(TOOL_PREFIX))
    return { ...output, summary: withoutText(output.summary, fact) };
  if (output.kind !== "notice") return output;
  const [start, id] = /^\w+ fact (\d+): /.exec(output.text) ?? [];
  return Number(id) === fact.id ? { ...output, text: `${start}${GONE}` } : output;
}

function cleaned(entry: Entry, fact: Forgotten): Entry {
  if (entry.role === "assistant" && entry.calls) {
    const calls = entry.calls.map((call) => cleanCall(call, fact));
    // The reasoning behind such a call is likely to repeat it.
    return Bun.deepEquals(calls, entry.calls) ? entry : { ...entry, calls, reasoning: undefined };
  }
  if (entry.role !== "marker") return entry;
  if (entry.type === "output") return { ...entry, output: cleanOutput(entry.output, fact) };
  if (entry.type === "summary") return { ...entry, content: withoutText(entry.content, fact) };
  if (entry.type !== "note" || entry.topic !== FACTS_TOPIC) return entry;
  const lines = entry.content.split("\n").filter((line) => !line.startsWith(factLabel(fact.id)));
  return { ...entry, content: lines.length > 1 ? lines.join("\n") : "" };
}

interface Pending {
  id: number;
  userId: number;
  wordings: string;
  beforeId: number;
  sessionId: string | null;
  nextSeq: number;
  runId: string | null;
}

interface Place {
  sessionId: string;
  seq: number;
}

/** The user must get to see what was forgotten, so the run that says so is cleaned only once it has ended. */
function nextPending(db: Db, userId: number | null): Pending | undefined {
  return db.get(
    `SELECT id, user_id AS userId, wordings, before_id AS beforeId, session_id AS sessionId, next_seq AS nextSeq, run_id AS runId
     FROM forgotten_facts AS fact WHERE user_id = coalesce(?, user_id) AND (session_id IS NOT NULL
       OR NOT EXISTS (SELECT 1 FROM runs WHERE runs.run_id = fact.run_id AND status = 'running')) LIMIT 1`,
    userId,
  );
}

/** With no `userId`, anyone's. */
export function hasCopiesToErase(db: Db, userId: number | null): boolean {
  return nextPending(db, userId) !== undefined;
}

const MAY_HOLD_A_COPY = `(role = 'marker' AND detail ->> 'type' IN ('note', 'output', 'summary')
  OR role = 'assistant' AND instr(detail, '"${TOOL_PREFIX}'))`;

/** Moves on by one stretch of the user's own sessions, and gives the rows there that may hold a copy. */
function takeStretch(db: Db, { id, userId, beforeId, sessionId, nextSeq }: Pending): Place[] {
  const [session, following] = db.all<{ id: string; end: number }>(
    "SELECT id, next_seq AS end FROM sessions WHERE user_id = ? AND id >= ? ORDER BY id LIMIT 2",
    userId,
    sessionId,
  );
  const from = session?.id === sessionId ? nextSeq : 0;
  const to = from + ROWS_PER_STEP;
  const next = session && to < session.end ? [session.id, to] : [following?.id ?? null, 0];
  db.run("UPDATE forgotten_facts SET session_id = ?, next_seq = ? WHERE id = ?", ...next, id);
  return db.all(
    `SELECT session_id AS sessionId, seq FROM messages
     WHERE session_id = ? AND seq >= ? AND seq < ? AND +id < ? AND ${MAY_HOLD_A_COPY}
       AND (content <> '' OR instr(detail, ?) OR instr(detail, '"${TOOL_PREFIX}'))`,
    session?.id ?? null,
    from,
    to,
    beforeId,
    ` fact ${id}: `,
  );
}

/** The last step: the markers that were written since the forgetting run began, in its session and that one's chat. */
function takeRun(db: Db, { id, runId }: Pending): Place[] {
  db.run("DELETE FROM forgotten_facts WHERE id = ?", id);
  return db.all(
    `SELECT sessions.id AS sessionId, seq FROM runs JOIN sessions AS own ON own.id = runs.session_id
     JOIN sessions ON sessions.id IN (own.id, own.parent_id) CROSS JOIN messages ON messages.session_id = sessions.id
     WHERE runs.run_id = ? AND role = 'marker' AND seq >= iif(sessions.id = own.id, first_seq, 0) AND messages.created_at >= started_at`,
    runId,
  );
}

/** A request keeps its card's text until it is answered, even once it has expired. */
function withdrawRequests(db: Db, userId: number, fact: Forgotten): void {
  const requests = db.all<{ id: number; summary: string }>(
    `SELECT id, consent ->> 'summary' AS summary FROM approvals WHERE user_id = ? AND tool GLOB '${TOOL_PREFIX}*'`,
    userId,
  );
  for (const { id, summary } of requests)
    if (withoutText(summary, fact) !== summary) db.run("DELETE FROM approvals WHERE id = ?", id);
}

/** One short step. */
export function eraseSomeCopies(tx: Tx, { db, transcript }: Store, userId: number | null): void {
  const pending = nextPending(db, userId);
  if (!pending) return;
  const fact = { id: pending.id, wordings: v.parse(v.array(v.string()), JSON.parse(pending.wordings)) };
  if (pending.sessionId === null) withdrawRequests(db, pending.userId, fact);
  for (const { sessionId, seq } of pending.sessionId === null ? takeRun(db, pending) : takeStretch(db, pending)) {
    for (const { entry } of transcript.range(sessionId, seq, seq)) {
      const clean = cleaned(entry, fact);
      if (!Bun.deepEquals(clean, entry)) transcript.redact(tx, sessionId, seq, clean);
    }
  }
}
