// How a reminder reads to the model, the API and the user.
import { excerpt } from "../../base/text.ts";
import { formatLocal } from "../../base/time.ts";
import { ToolResult } from "../../engine/tools/tool.ts";
import type { Button } from "../../store/entries.ts";
import { inWords } from "./recurrence.ts";
import { type Reminder, recurrenceOf } from "./table.ts";

/** The source of a reminder's text when a tainted chat wrote it. The taint travels with the text. */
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

function nextAt({ status, due_at }: Reminder): number | null {
  return status === "active" ? due_at : null;
}

export function reminderView(reminder: Reminder, timezone: string): object {
  const { id, kind, text, status, last_error } = reminder;
  const at = nextAt(reminder);
  const next_run = at && {
    datetime: formatLocal(at, timezone, "yyyy-MM-dd'T'HH:mmxxx"),
    weekday: formatLocal(at, timezone, "EEEE"),
    timezone,
  };
  return { id, kind, text, status, last_error, repeat: inWords(recurrenceOf(reminder)), next_run };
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

/** A tool's result that quotes these reminders. */
export function resultAbout(quoted: readonly Reminder[], value: object): ToolResult {
  return new ToolResult(JSON.stringify(value), {
    untrusted: quoted.some(({ tainted }) => tainted) ? OUTSIDE_TEXT : undefined,
  });
}
