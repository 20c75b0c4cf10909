// Which addresses a tainted session may fetch unasked: those that the model cannot have written, and so can hide nothing in.
import { tryWebAddress } from "../../base/web-address.ts";
import type { Entry } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import type { Session } from "../../store/sessions.ts";

const MESSAGES_SEARCHED = 200;
/** Other tools can repeat the model's own words, as `echo` does. */
const OUTSIDE_TOOLS = ["web_search", "web_fetch"];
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

/** A task's prompt is written by the model, so only a chat has words of the user's. */
function outsideText(entry: Entry, session: Session): string {
  if (entry.role === "user" && session.parentId === null) return `${entry.content}\n${entry.context ?? ""}`;
  return entry.role === "tool" && entry.untrusted && !entry.status && OUTSIDE_TOOLS.includes(entry.name)
    ? entry.content
    : "";
}

export function wasGiven({ transcript, sessions }: Store, session: Session, url: URL): boolean {
  const parent = session.parentId === null ? undefined : sessions.find(session.parentId);
  return [session, ...(parent ? [parent] : [])].some((source) =>
    transcript
      .messages(source.id, { limit: MESSAGES_SEARCHED })
      .findLast(({ entry }) => mentions(outsideText(entry, source), url)),
  );
}
