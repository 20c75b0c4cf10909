// The words that a search found, marked in its results and in the chat that one of them opens.
import type { VNode } from "preact";
import { keep, kept } from "./tab.ts";

const OPENED = "matches";

/** Matches hold only letters, digits and emoji, so they need no escaping. */
function patternOf(matches: readonly string[]): RegExp {
  return new RegExp(`(${matches.toSorted((a, b) => b.length - a.length).join("|") || "(?!)"})`, "g");
}

export function Marked({ text, matches }: { text: string; matches: readonly string[] }): VNode {
  return <>{text.split(patternOf(matches)).map((part, index) => (index % 2 ? <mark>{part}</mark> : part))}</>;
}

export function keepMatches(matches: readonly string[]): void {
  keep(OPENED, matches);
}

function rangesIn(node: Node, pattern: RegExp): Range[] {
  if (!(node instanceof Text)) return Array.from(node.childNodes).flatMap((child) => rangesIn(child, pattern));
  return Array.from(node.data.matchAll(pattern), ({ 0: word, index }) => {
    const range = new Range();
    range.setStart(node, index);
    range.setEnd(node, index + word.length);
    return range;
  });
}

/** Marks them in a row, and scrolls to the stretch of text that has most of them. */
export function showMatches(row: Element): void {
  const ranges = rangesIn(row, patternOf(kept<string[]>(OPENED, [])));
  CSS.highlights.set("match", new Highlight(...ranges));
  const variety = (stretch: Range[]): number => new Set(stretch.map(String)).size;
  const stretches = [...Map.groupBy(ranges, ({ startContainer }) => startContainer).values()];
  const best = stretches.sort((a, b) => variety(b) - variety(a))[0]?.[0];
  best?.startContainer.parentElement?.closest("details")?.setAttribute("open", "");
  row.closest(".scroller")?.scrollBy(0, (best ?? row).getBoundingClientRect().top - innerHeight / 3);
}
