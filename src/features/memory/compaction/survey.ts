// What a session's next request is made of.
import { estimateTokens } from "../../../base/text.ts";
import type { ContextView } from "../../../engine/context/context.ts";
import { clipped, tokensOf } from "../../../engine/context/render.ts";
import { toolTokens } from "../../../model/size.ts";
import type { Entry } from "../../../store/entries.ts";
import type { Session } from "../../../store/sessions.ts";
import type { Row } from "../../../store/transcript.ts";
import type { User } from "../../../store/users.ts";
import type { App } from "../../app.ts";

/** A message's role, time and framing. */
const MESSAGE_TOKENS = 16;

export interface Subject {
  user: User;
  session: Session;
  context: ContextView;
}

export interface Item extends Row {
  tokens: number;
  /** The size of each text in it that can be clipped. */
  texts: number[];
  /** The kept messages may start here: every earlier call has its result. */
  canStart: boolean;
}

export interface Survey {
  system: number;
  tools: number;
  pinned: number;
  summary: number;
  /** The system prompt, the tools and the pinned notes together. */
  fixed: number;
  items: Item[];
  /** The whole request, by the provider's count where there is one. */
  size: number;
  /** How far that count exceeds our estimate. The items' sizes include it. */
  scale: number;
}

export function sum(sizes: readonly number[]): number {
  return sizes.reduce((total, size) => total + size, 0);
}

export function tokensIn(items: readonly Item[]): number {
  return sum(items.map(({ tokens }) => tokens));
}

function textsOf(entry: Entry): string[] {
  if (entry.role === "user") return [entry.content, entry.context ?? ""];
  if (entry.role === "assistant") return [entry.content, ...(entry.calls ?? []).map((call) => call.arguments)];
  return "content" in entry ? [entry.content] : [];
}

function isSent({ entry }: Row): boolean {
  return entry.role !== "marker" || (entry.type === "note" && !entry.pinned && entry.content !== "");
}

type Parts = Pick<App, "contexts">;

/** The system prompt and the tools. */
function prefixOf({ contexts }: Parts, { session, context }: Subject): { system: number; tools: number } {
  const { system, tools } = contexts.prefix(session, context);
  return { system: estimateTokens(system), tools: toolTokens(tools) };
}

/** The provider's last count plus an estimate of what came after. With no count, all of it is estimated. */
export function requestSize(services: Parts, subject: Subject): number {
  const { tokens, reported } = subject.context.size;
  return reported ? tokens : tokens + sum(Object.values(prefixOf(services, subject)));
}

export function survey(services: Parts, subject: Subject, size: number): Survey {
  const { outline } = subject.context;
  const { system, tools } = prefixOf(services, subject);
  const pinned = sum([...outline.pinned.values()].map(({ content }) => estimateTokens(content)));
  const summary = estimateTokens(outline.summary?.content ?? "");
  const fixed = system + tools + pinned;
  const openCalls = new Set<string>();
  const estimated = services.contexts
    .shownRows(subject.session)
    .filter(isSent)
    .map((row): Item => {
      const { entry } = row;
      const canStart = openCalls.size === 0;
      if (entry.role === "tool") openCalls.delete(entry.callId);
      if (entry.role === "assistant") for (const { id } of entry.calls ?? []) openCalls.add(id);
      const texts = textsOf(clipped(entry, outline.allowance(row.seq))).map(tokensOf);
      return { ...row, texts, tokens: MESSAGE_TOKENS + sum(texts), canStart };
    });
  const scale = Math.max(1, (size - fixed - summary) / Math.max(1, tokensIn(estimated)));
  const items = estimated.map((item) => ({
    ...item,
    tokens: item.tokens * scale,
    texts: item.texts.map((text) => text * scale),
  }));
  return { system, tools, pinned, summary, fixed, items, size, scale };
}
