// A reminder as it is about to be saved, and the card that asks the user about a task.
import * as v from "valibot";
import { DAY } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import type { Consent } from "../../store/approvals.ts";
import { MAX_TASK_RUNS_DAILY } from "./firing.ts";
import { inWords, nextRun } from "./recurrence.ts";
import { Plan } from "./schedule.ts";
import type { Kind } from "./table.ts";
import { when } from "./views.ts";

const MAX_TEXT_BYTES: Record<Kind, number> = { notify: 1000, agent_task: 2000 };

/** An approval holds the draft that the user saw. Reading `in_minutes` again when they answer would give another time. */
export const Draft = v.object({ text: v.string(), ...Plan.entries });
export type Draft = v.InferOutput<typeof Draft>;

export function cleanText(kind: Kind, given: string): string {
  const text = given.replaceAll("\r\n", "\n").trim();
  if (text === "") throw invalid("text must not be blank");
  if (/[^\P{Cc}\n\t]/u.test(text)) throw invalid("text must have no control characters");
  if (Buffer.byteLength(text) > MAX_TEXT_BYTES[kind])
    throw invalid(`text must be at most ${MAX_TEXT_BYTES[kind]} bytes; shorten it`);
  return text;
}

function exceedsDailyLimit({ recurrence, first }: Plan, zone: string): boolean {
  let at: number | null = first;
  for (let runs = 0; at !== null && runs < MAX_TASK_RUNS_DAILY; runs++)
    at = recurrence && nextRun(recurrence, at, zone);
  return at !== null && at < first + DAY;
}

/** The model's text comes last, so that nothing in it can pass for a line that Athena wrote. */
export function taskConsent(action: string, draft: Draft, zone: string): Consent {
  const lines = [
    `${action} It runs unattended, with your tools, your budget and the internet.`,
    `When: ${inWords(draft.recurrence)}`,
    `Next run: ${when(draft.first, zone)} (${zone})`,
    exceedsDailyLimit(draft, zone) &&
      `At most ${MAX_TASK_RUNS_DAILY} scheduled tasks run in any 24 hours, so some runs will be skipped.`,
    `Task:\n${draft.text}`,
  ];
  return { summary: lines.filter(Boolean).join("\n"), payload: draft };
}

/** The draft as of now: time has passed, and the zone may have changed, since its card was shown. */
export function approvedDraft(payload: unknown, now: number, zone: string): Draft {
  const draft = v.parse(Draft, payload);
  const first = draft.recurrence ? nextRun(draft.recurrence, now, zone) : draft.first;
  if (first === null || first <= now)
    throw invalid("its time passed while it waited for approval; ask the user for a new one");
  return { ...draft, first };
}
