// Takes a forgotten fact out of the transcripts: the notes that showed it, the calls that wrote it, and what the
// user was told of those. What the user and the model said to each other stays until its session is deleted.
import * as v from "valibot";
import { isRecord, tryJson } from "../../../base/parse.ts";
import type { Db } from "../../../store/db.ts";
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

function withoutText(text: string, { wordings }: Forgotten): string {
  const longestFirst = wordings.toSorted((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, wording) => rest.replaceAll(wording, GONE), text);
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
  runId: string | null;
}

/** The user must get to see what was forgotten, so the run that says so is cleaned only once it has ended. */
function nextPending(db: Db): Pending | undefined {
  return db.get(
    `SELECT id, user_id AS userId, wordings, before_id AS beforeId, run_id AS runId FROM forgotten_facts AS fact
     WHERE before_id > 0 OR NOT EXISTS (SELECT 1 FROM runs WHERE runs.run_id = fact.run_id AND status = 'running') LIMIT 1`,
  );
}

export function hasCopiesToErase(db: Db): boolean {
  return nextPending(db) !== undefined;
}

const MAY_HOLD_A_COPY = `(role = 'marker' AND detail ->> 'type' IN ('note', 'output', 'summary')
  OR role = 'assistant' AND instr(detail, '"${TOOL_PREFIX}'))`;

/** One short step, inside a transaction. */
export function eraseSomeCopies({ db, transcript }: Store): void {
  const pending = nextPending(db);
  if (!pending) return;
  const { id, userId, beforeId, runId } = pending;
  const fact = { id, wordings: v.parse(v.array(v.string()), JSON.parse(pending.wordings)) };
  const select = "SELECT messages.session_id AS sessionId, seq";
  const places =
    beforeId > 0
      ? db.all<{ sessionId: string; seq: number }>(
          `${select} FROM messages CROSS JOIN sessions ON sessions.id = session_id
           WHERE messages.id >= ?1 - ${ROWS_PER_STEP} AND messages.id < ?1 AND ${MAY_HOLD_A_COPY} AND user_id = ?2`,
          beforeId,
          userId,
        )
      : db.all<{ sessionId: string; seq: number }>(
          `${select} FROM runs JOIN sessions ON sessions.id = runs.session_id
           CROSS JOIN messages ON messages.session_id IN (sessions.id, parent_id)
           WHERE runs.run_id = ? AND role = 'marker' AND messages.created_at >= started_at`,
          runId,
        );
  for (const { sessionId, seq } of places) {
    for (const { entry } of transcript.range(sessionId, seq, seq)) {
      const clean = cleaned(entry, fact);
      if (!Bun.deepEquals(clean, entry)) transcript.redact(sessionId, seq, clean);
    }
  }
  if (beforeId > 0) db.run("UPDATE forgotten_facts SET before_id = before_id - ? WHERE id = ?", ROWS_PER_STEP, id);
  else db.run("DELETE FROM forgotten_facts WHERE id = ?", id);
}
