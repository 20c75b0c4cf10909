// How a reminder reads to the model, the API and the user.

import * as v from "valibot";
import { isEmpty } from "../../base/reach.ts";
import { excerpt } from "../../base/text.ts";
import { formatLocal } from "../../base/time.ts";
import { ToolResult } from "../../engine/tools/tool.ts";
import type { Button } from "../../store/entries.ts";
import { inWords } from "./recurrence.ts";
import { Kind, type Reminder, reachOfTask, recurrenceOf, Status } from "./table.ts";

/** How a reminder's text is labelled if a tainted chat wrote it. Any chat that reads such a text is tainted too. */
export const OUTSIDE_TEXT = "a reminder from a chat that read outside text";

export function label({ id, kind }: Reminder): string {
  return `${kind === "notify" ? "Reminder" : "Scheduled task"} #${id}`;
}

export function button(caption: string, verb: string, { id }: Reminder, ...rest: string[]): Button {
  return { label: caption, command: ["/reminders", verb, id, ...rest].join(" ") };
}

export function when(at: number, zone: string): string {
  return formatLocal(at, zone, "EEE d MMM yyyy HH:mm");
}

export function nextAt({ status, due_at }: Reminder): number | null {
  return status === "active" ? due_at : null;
}

export const ReminderView = v.object({
  id: v.number(),
  kind: Kind,
  text: v.string(),
  status: Status,
  last_error: v.nullable(v.string()),
  repeat: v.string(),
  sites: v.optional(v.array(v.string())),
  secrets: v.optional(v.array(v.string())),
  next_run: v.nullable(v.object({ datetime: v.string(), weekday: v.string(), timezone: v.string() })),
});
export type ReminderView = v.InferOutput<typeof ReminderView>;

export function reminderView(reminder: Reminder, timezone: string): ReminderView {
  const { id, kind, text, status, last_error } = reminder;
  const at = nextAt(reminder);
  const local = (pattern: string): string => formatLocal(at ?? 0, timezone, pattern);
  const next_run = at ? { datetime: local("yyyy-MM-dd'T'HH:mmxxx"), weekday: local("EEEE"), timezone } : null;
  const reach = reachOfTask(reminder);
  const uses = reach && !isEmpty(reach) ? reach : {};
  return { id, kind, text, status, last_error, repeat: inWords(recurrenceOf(reminder)), next_run, ...uses };
}

export function reminderLine(reminder: Reminder, zone: string): string {
  const { id, kind, text, status, last_error } = reminder;
  const at = nextAt(reminder);
  const facts = [
    inWords(recurrenceOf(reminder)),
    at ? `next ${when(at, zone)}` : status,
    last_error && excerpt(last_error, 200),
  ];
  return `#${id} ${kind === "agent_task" ? "Task: " : ""}${excerpt(text, 120)}\n    ${facts.filter(Boolean).join(" · ")}`;
}

/** A tool's result that quotes these reminders, and so is untrusted if any of them is. */
export function resultAbout(quoted: readonly Reminder[], value: object): ToolResult {
  return new ToolResult(JSON.stringify(value), {
    untrusted: quoted.some(({ tainted }) => tainted) ? OUTSIDE_TEXT : undefined,
  });
}
