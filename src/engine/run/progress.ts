// What a run's own rows say about where it stands.
import { count } from "../../base/text.ts";
import type { ToolCall, ToolEntry } from "../../store/entries.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";

export interface OpenCall extends ToolCall {
  approved: { payload?: unknown } | undefined;
  /** An `external` call that was begun, and so must not run again. */
  started: boolean;
}

export function results(rows: readonly Row[]): ToolEntry[] {
  return rows.flatMap(({ entry }) => (entry.role === "tool" ? entry : []));
}

/** The calls of the last reply that have no result yet. */
export function openCalls(rows: readonly Row[]): OpenCall[] {
  const index = rows.findLastIndex(({ entry }) => entry.role === "assistant" && entry.calls !== undefined);
  const reply = rows[index]?.entry;
  if (reply?.role !== "assistant" || !reply.calls) return [];
  const later = rows.slice(index + 1).map(({ entry }) => entry);
  return reply.calls
    .map((call, position) => ({
      ...call,
      approved: reply.approved?.each?.[position] ?? reply.approved,
      started: later.some((entry) => entry.role === "marker" && entry.type === "started" && entry.callId === call.id),
    }))
    .filter(({ id }) => !later.some((entry) => entry.role === "tool" && entry.callId === id));
}

/** Whether a call of the run waits for consent. Such a run never gets as far as another reply. */
export function awaitsConsent(rows: readonly Row[]): boolean {
  return rows.some(({ entry }) => entry.role === "tool" && entry.status === "waiting");
}

/** Such as "calorie_log (2 times), now". */
export function tally(calls: readonly ToolEntry[]): string {
  const byName = Map.groupBy(calls, ({ name }) => name);
  return [...byName]
    .map(([name, { length }]) => (length === 1 ? name : `${name} (${count(length, "time")})`))
    .join(", ");
}

/** The sentence that says how to go on. `/retry` acts on a chat, so a task gets none. */
export function retryHint({ parentId }: Session): string {
  return parentId === null ? " Send /retry to carry on." : "";
}

/** A sentence or two on which actions ran. */
export function actionsTaken(rows: readonly Row[]): string {
  const {
    done = [],
    failed = [],
    waiting = [],
    unknown = [],
  } = Object.groupBy(results(rows), ({ status }) => status ?? "done");
  const groups = { Done: done, Failed: failed, "Waiting for your approval": waiting, "Outcome unknown": unknown };
  const sentences = Object.entries(groups).flatMap(([label, calls]) =>
    calls.length > 0 ? `${label}: ${tally(calls)}.` : [],
  );
  return sentences.join(" ") || "No action ran.";
}
