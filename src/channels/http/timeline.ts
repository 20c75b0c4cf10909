// A session as a person sees it: its messages, and what the host showed between them.
import type { CardState, Entry, Output } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";
import type { Item, Timeline } from "./shapes.ts";
import { fileLink } from "./views.ts";

type Shown<Each = Item> = Each extends Item ? Omit<Each, "seq" | "created_at"> : never;
type StateOf = (cardId: number) => CardState;

function shownOutput(output: Output, stateOf: StateOf): Shown {
  if (output.kind === "file") return { type: "file", file: fileLink(output.file), caption: output.caption };
  if (output.kind === "approval") {
    const { id, tool, summary, expires_at, always } = output;
    return { type: "approval", id, tool, summary, expires_at, always, state: stateOf(id) };
  }
  return { type: output.kind === "reply" ? "assistant" : "notice", text: output.text, buttons: output.buttons };
}

function shown(entry: Entry, stateOf: StateOf): Shown | undefined {
  if (entry.role === "user")
    return { type: "user", text: entry.content, files: entry.attachments?.map(fileLink), context: entry.context };
  if (entry.role === "assistant") {
    if (entry.plain) return { type: "notice", text: entry.content, buttons: entry.buttons };
    const calls = entry.calls?.map(({ id, name, arguments: args }) => ({ id, name, arguments: args }));
    return { type: "assistant", text: entry.content, calls, buttons: entry.buttons };
  }
  if (entry.role === "tool") {
    const { callId, name, content, status = "ok", ms } = entry;
    return { type: "tool", call_id: callId, name, text: content, status, ms };
  }
  if (entry.type === "skipped") return { type: "skipped", from: entry.from, to: entry.to };
  if (entry.type === "ending") return { type: "ending", status: entry.status, error: entry.error, text: entry.text };
  return entry.type === "output" ? shownOutput(entry.output, stateOf) : undefined;
}

export function itemsOf({ approvals }: Store, userId: number, rows: readonly Row[]): Item[] {
  // A card leaves no record if a restore or the deletion of its task removes it.
  const stateOf: StateOf = (id) => approvals.stateOf(userId, id) ?? "withdrawn";
  return rows.flatMap(({ seq, createdAt, entry }) => {
    const item = shown(entry, stateOf);
    return item ? { seq, ...item, created_at: createdAt } : [];
  });
}

/** What is shown of the last `limit` rows before `before`. Its cost does not grow with the session. */
export function timelinePage(store: Store, session: Session, limit: number, before = Infinity): Timeline {
  const end = Math.min(before, session.nextSeq);
  const start = Math.max(0, end - limit);
  const items = itemsOf(store, session.userId, store.transcript.range(session.id, start, end - 1));
  return { name: session.name, items, older: start || null, next: end === session.nextSeq ? end : null };
}
