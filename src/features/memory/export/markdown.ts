// The half of an export that is for reading. Whatever was typed or returned stays text in a viewer.
import { isRecord } from "../../../base/parse.ts";
import { wallClock } from "../../../base/time.ts";
import type { Entry } from "../../../store/entries.ts";
import type { Session } from "../../../store/sessions.ts";
import type { Row } from "../../../store/transcript.ts";
import { textOf } from "../search/said.ts";

function when(at: number, zone: string): string {
  const { day, time } = wallClock(at, zone);
  return `${day.toString()} ${time}`;
}

function codeBlock(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const rule = "`".repeat(longest + 1);
  return `${rule}\n${text}\n${rule}`;
}

/** A viewer would run HTML and fetch images, so a text with either is shown as code. A quote ends whatever it leaves open. */
function prose(text: string): string {
  return /<[a-z!?/]|!\[/i.test(text) ? codeBlock(text) : `> ${text.replace(/\r?\n|\r/g, "\n> ")}`;
}

function inline(text: string): string {
  return text.replace(/[\\`*[\]<]/g, "\\$&").replace(/\r?\n|\r/g, " ");
}

function entryBlocks(entry: Entry, time: string): string[] {
  if (entry.role === "user") {
    const files = (entry.attachments ?? []).map(({ name }) => `Attached: ${inline(name)}`);
    return [`## You, ${time}`, prose(textOf({ content: entry.content, context: entry.context ?? null })), ...files];
  }
  if (entry.role === "tool") return [`Result of ${inline(entry.name)}:`, codeBlock(entry.content)];
  if (entry.role === "assistant") {
    const calls = (entry.calls ?? []).flatMap((call) => [`Called ${inline(call.name)}:`, codeBlock(call.arguments)]);
    return [`## Assistant, ${time}`, ...(entry.content ? [prose(entry.content)] : []), ...calls];
  }
  if (entry.type !== "output") return [];
  const { output } = entry;
  if (output.kind === "file") return [`Sent the file ${inline(output.file.name)}.`];
  return output.kind === "approval"
    ? ["Asked for approval:", codeBlock(output.summary)]
    : ["Notice:", prose(output.text)];
}

export function sessionMarkdown(session: Session, rows: readonly Row[], zone: string): string {
  const blocks = rows.flatMap(({ entry, createdAt }) => entryBlocks(entry, when(createdAt, zone)));
  return `${[`# ${inline(session.name)}`, `Times are in ${zone}.`, ...blocks].join("\n\n")}\n`;
}

/** JSON as a nested list. A number whose name ends in `_at` is a time. */
function listLines(value: unknown, zone: string, indent = ""): string[] {
  const members = Array.isArray(value)
    ? value.map((item, index) => [String(index + 1), item] as const)
    : Object.entries(isRecord(value) ? value : { value });
  return members.flatMap(([name, member]) => {
    const label = `${indent}- ${inline(name)}:`;
    if (member === null || member === undefined) return [];
    if (typeof member === "number" && name.endsWith("_at")) return `${label} ${when(Math.trunc(member), zone)}`;
    if (typeof member !== "object") return `${label} ${inline(String(member))}`;
    const nested = listLines(member, zone, `${indent}  `);
    return nested.length > 0 ? [label, ...nested] : `${label} none`;
  });
}

export function dataMarkdown(title: string, data: unknown, zone: string): string {
  return `# ${title}\n\n${listLines(data, zone).join("\n") || "None."}\n`;
}
