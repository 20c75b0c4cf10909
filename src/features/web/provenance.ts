// Which addresses a tainted session may fetch unasked: those that the model cannot have written, and so can hide nothing in.
import { unescape } from "node:querystring";
import { isRecord, tryJson } from "../../base/parse.ts";
import { tryWebAddress } from "../../base/web-address.ts";
import type { ToolCall, ToolEntry } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import type { Session } from "../../store/sessions.ts";

const MESSAGES_SEARCHED = 200;
const FENCED = /^<untrusted-(\w+) .*?^<\/untrusted-\1>$/gms;
/** Up to this many characters of punctuation after an address may belong to the sentence. */
const MAX_TRAILING = 4;

function withoutFragment(url: URL | undefined): string | undefined {
  return url?.href.replace(/#.*/, "");
}

/** Whether the text holds this very address, and not just a longer or shorter one. */
export function mentions(text: string, url: URL): boolean {
  const wanted = withoutFragment(url);
  const isInternational = url.hostname.includes("xn--");
  const mayHold = (part: string): boolean => isInternational || part.toLowerCase().includes(url.hostname);
  return (
    mayHold(text) &&
    text.split(/[\s<>"`“”]+|\]\(/).some((word) => {
      if (!mayHold(word)) return false;
      let candidate = word.replace(/^.*?(?=https?:\/\/)/i, "").replace(/^[([*_'‘]+/, "");
      for (let trimmed = 0; trimmed <= MAX_TRAILING; trimmed++) {
        if (withoutFragment(tryWebAddress(candidate)) === wanted) return true;
        candidate = candidate.replace(/[.,;:!?)\]*_'’。]$/, "");
      }
      return false;
    })
  );
}

/** Of what a channel adds to a message, only the fenced parts count: outside them, a reply can quote the model. */
function gives({ content, context = "" }: { content: string; context?: string }, url: URL): boolean {
  return [content, ...(context.match(FENCED) ?? [])].some((text) => mentions(text, url));
}

/** A page can repeat what its own address says, as a page of search results does. */
function mayEcho(fetched: string, url: URL): boolean {
  const page = tryWebAddress(fetched);
  if (!page || page.host === url.host) return false;
  return unescape(unescape(page.pathname + page.search))
    .toLowerCase()
    .includes(url.hostname);
}

/** Other tools can repeat the model's own words, as `echo` does. */
function returns({ name, content }: ToolEntry, args: unknown, url: URL): boolean {
  if (!isRecord(args)) return false;
  if (name === "web_search") return mentions(content, url) && !mentions(String(args.query), url);
  // Fetching an address again tells its server nothing new.
  const wasFetched = withoutFragment(tryWebAddress(String(args.url))) === withoutFragment(url);
  return name === "web_fetch" && (wasFetched || (mentions(content, url) && !mayEcho(String(args.url), url)));
}

function wasGivenIn({ transcript }: Store, session: Session, url: URL): boolean {
  let calls: readonly ToolCall[] = [];
  return transcript.messages(session.id, { limit: MESSAGES_SEARCHED }).some(({ entry }) => {
    // In a task, the "user" message was written by the model.
    if (entry.role === "user") return session.parentId === null && gives(entry, url);
    if (entry.role === "assistant") calls = entry.calls ?? calls;
    if (entry.role !== "tool" || entry.status || !entry.untrusted) return false;
    return returns(entry, tryJson(calls.find(({ id }) => id === entry.callId)?.arguments ?? ""), url);
  });
}

export function wasGiven(store: Store, session: Session, url: URL): boolean {
  const parent =
    session.parentId === null || session.reach !== null ? undefined : store.sessions.find(session.parentId);
  return wasGivenIn(store, session, url) || (parent !== undefined && wasGivenIn(store, parent, url));
}
