// Where to cut, and whether to clip. Nothing here has an effect.
import type { Limits } from "./limits.ts";
import { type Item, type Survey, sum, tokensIn } from "./survey.ts";

/** Less of a message would tell the model nothing. */
const MIN_CLIP = 200;
/** Clipping leaves room for the conversation to go on, or it would be due again at the next call. */
const CLIPPED_SHARE = 0.75;

export interface Plan {
  /** The oldest items, which a summary is to replace. */
  summarise: Item[];
  summaryTokens: number;
  /** What each of the remaining texts is cut to, by our estimate. */
  clipTo?: number;
}

/** Where what the model is being asked about begins: the newest messages of the user, or the newest calls. */
function askedAt(items: readonly Item[]): number {
  const asks = ({ entry }: Item): boolean => entry.role === "user" || (entry.role === "assistant" && !!entry.calls);
  const last = items.findLastIndex(asks);
  const isFollowUp = (index: number): boolean =>
    items[index]?.entry.role === "user" && index > 0 && items[index - 1]?.runId === items[index]?.runId;
  let first = Math.max(0, last);
  while (isFollowUp(first) || items[first]?.canStart === false) first--;
  return first;
}

/** Each place at which the kept messages may start, the latest first, with how much that keeps. */
function cuts(items: readonly Item[]): Array<{ start: number; kept: number }> {
  const asked = askedAt(items);
  let kept = tokensIn(items);
  const all = items.map(({ tokens, canStart }, start) => {
    kept -= tokens;
    return { start, kept: kept + tokens, allowed: canStart && start <= asked };
  });
  return all.filter(({ allowed }) => allowed).reverse();
}

/** The largest size to which the texts can be cut so that the items fit. Undefined if none needs a cut. */
function clipLevel(items: readonly Item[], room: number, scale: number): number | undefined {
  const texts = items.flatMap((item) => item.texts).sort((a, b) => a - b);
  let left = room - (tokensIn(items) - sum(texts));
  for (const [index, size] of texts.entries()) {
    const level = Math.max(MIN_CLIP * scale, left / (texts.length - index));
    if (size > level) return Math.floor(level / scale);
    left -= size;
  }
  return undefined;
}

/** For a request over the line. Undefined if no cut that keeps enough would bring it under. */
export function planFor({ items, fixed, summary, scale }: Survey, limits: Limits): Plan | undefined {
  const room = limits.line - fixed - limits.summary;
  if (room < limits.keep) return undefined;
  const start = cuts(items).find(({ kept }) => kept >= limits.keep)?.start ?? 0;
  const [older, kept] = [items.slice(0, start), items.slice(start)];
  const plan = { summarise: older, summaryTokens: limits.summary };
  if (tokensIn(kept) <= room) return start > 0 ? plan : undefined;
  const clipTo = clipLevel(kept, Math.max(limits.keep, room * CLIPPED_SHARE), scale);
  if (clipTo === undefined) return start > 0 && scale > 1 ? plan : undefined;
  // A summary that would be no shorter than what it replaces is not worth a call.
  const isWorthIt = summary + tokensIn(older) > limits.summary;
  return { ...plan, summarise: isWorthIt ? older : [], clipTo };
}

/** For a request that must shrink whatever the limits say: about a fifth of the conversation stays, at most. */
export function forcedPlan({ items, fixed, scale }: Survey, limits: Limits): Plan {
  const conversation = tokensIn(items);
  const places = cuts(items);
  const keep = Math.min(limits.keep, conversation / 5);
  const start = (places.findLast(({ kept }) => kept <= keep) ?? places[0])?.start ?? 0;
  const room = Math.min((limits.line - fixed - limits.summary) * CLIPPED_SHARE, conversation / 2);
  return {
    summarise: items.slice(0, start),
    summaryTokens: limits.summary,
    clipTo: clipLevel(items.slice(start), room, scale),
  };
}

/** For `/compact`: everything before the last turn, so that `/undo` and `/retry` still have that. */
export function manualPlan({ items }: Survey, limits: Limits): Plan {
  const last = items.findLast(({ entry }) => entry.role === "user");
  const start = items.findIndex((item) => item === last || (item.runId !== null && item.runId === last?.runId));
  return { summarise: items.slice(0, Math.max(0, start)), summaryTokens: limits.summary };
}
