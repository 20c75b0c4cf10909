// Takes a forgotten fact out of the transcripts: the notes that showed it, the calls that wrote it, and what the
// user was told of those. What the user and the model said to each other stays until its session is deleted.
import * as v from "valibot";
import { isRecord, tryJson } from "../../../base/parse.ts";
import type { Chore } from "../../../store/chores.ts";
import type { Tx } from "../../../store/db.ts";
import type { Entry, Output, ToolCall } from "../../../store/entries.ts";
import type { Store } from "../../../store/index.ts";
import type { Place } from "../../../store/transcript.ts";
import { FACTS_TOPIC, factLabel } from "./profile.ts";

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
  // A card is named after its first call, and any of the others may be memory's.
  if (output.kind === "approval") return { ...output, summary: withoutText(output.summary, fact) };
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
  pass: 1 | 2;
  runId: string | null;
}

/** The user must get to see what was forgotten, so the run that says so is cleaned only once it has ended. */
function nextPending({ db, runs }: Store, userId: number | null): Pending | undefined {
  const sql = `SELECT id, user_id AS userId, wordings, before_id AS beforeId, pass, run_id AS runId
    FROM forgotten_facts WHERE user_id = coalesce(?, user_id)`;
  return db
    .all<Pending>(sql, userId)
    .find(({ pass, runId }) => pass === 1 || runs.record(runId ?? "")?.status !== "running");
}

/** The user's rows that may hold a copy: notes, summaries, cards, notices about the fact, and calls of memory's tools. */
function firstPass(tx: Tx, { id, userId, beforeId }: Pending): Place[] {
  tx.run("UPDATE forgotten_facts SET pass = 2 WHERE id = ?", id);
  return tx.all(
    `SELECT session_id AS sessionId, seq FROM owned_messages
     WHERE user_id = ? AND id < ? AND (role = 'marker' AND (content <> '' OR instr(detail, ?) OR instr(detail, '"kind":"approval"'))
       OR role IN ('marker', 'assistant') AND instr(detail, '"${TOOL_PREFIX}'))`,
    userId,
    beforeId,
    ` fact ${id}: `,
  );
}

/** Withdraws the cards that quote the fact, and gives the markers that were written while it was being forgotten. */
function secondPass(tx: Tx, { approvals, transcript }: Store, { userId, runId }: Pending, fact: Forgotten): Place[] {
  tx.run("DELETE FROM forgotten_facts WHERE id = ?", fact.id);
  approvals.withdrawIf(
    userId,
    ({ tool, consent: { summary } }) => tool.startsWith(TOOL_PREFIX) && withoutText(summary, fact) !== summary,
  );
  return runId === null ? [] : transcript.markersSince(runId);
}

/** With no `userId`, anyone's. */
export function erasingFacts(store: Store, userId: number | null): Chore {
  return {
    isDue: () => nextPending(store, userId) !== undefined,
    step(tx) {
      const pending = nextPending(store, userId);
      if (!pending) return;
      const fact = { id: pending.id, wordings: v.parse(v.array(v.string()), JSON.parse(pending.wordings)) };
      const places = pending.pass === 1 ? firstPass(tx, pending) : secondPass(tx, store, pending, fact);
      for (const { sessionId, seq } of places) {
        for (const { entry } of store.transcript.range(sessionId, seq, seq)) {
          const clean = cleaned(entry, fact);
          if (!Bun.deepEquals(clean, entry)) store.transcript.redact(tx, sessionId, seq, clean);
        }
      }
    },
    erases: true,
  };
}
