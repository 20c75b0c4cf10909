import { parseQuery, type Query } from "./query.ts";
import { type Hit, type MarkedHit, type Said, textOf } from "./said.ts";
import { fold, isUnspaced } from "./terms.ts";

/** Without its ending, a word is found in other forms too. */
function stem(word: string): string {
  return word.slice(0, Math.max(4, word.length - 3));
}

/** Where the stretch of a long text begins that holds most of the query. */
function bestStart(text: string, { terms }: Query, width: number): number {
  const step = Math.ceil(width / 2);
  // A word scores for its stem, for the whole of it, and for not being the inside of another.
  const sought = terms.flatMap((term) => [stem(term.text), term.text, ` ${term.text}`]);
  let best = { start: 0, held: 0 };
  for (let start = 0; start < text.length && best.held < sought.length; start += step) {
    const part = ` ${fold(text.slice(start, start + width))}`.replace(/[\s\p{P}]/gu, " ");
    const held = sought.filter((word) => part.includes(word)).length;
    if (held > best.held) best = { start, held };
  }
  return best.start;
}

/** A message whole or, past `width` characters, the part of it that matches. */
export function matchingPart(message: Said, query: string, width: number): string {
  const text = textOf(message);
  if (text.length <= width) return text;
  const start = bestStart(text, parseQuery(query), width);
  const part = text.slice(start, start + width).toWellFormed();
  return `${start > 0 ? "…" : ""}${part.replace(/^\ufffd|\ufffd$/g, "")}${start + width < text.length ? "…" : ""}`;
}

/** The query's words as the text spells them, for a page to mark. */
function matchesIn(text: string, { terms }: Query): string[] {
  const sought = terms.map((term) => term.text);
  const words = text.match(/[\p{L}\p{N}\p{M}]+|\p{So}/gu) ?? [];
  const spelled = words.filter((word) => sought.some((term) => !isUnspaced(term) && fold(word).startsWith(stem(term))));
  return [...new Set([...spelled, ...sought.filter((term) => isUnspaced(term) && text.includes(term))])];
}

export function marked(hits: readonly Hit[], typed: string): MarkedHit[] {
  const query = parseQuery(typed);
  return hits.map((hit) => ({ ...hit, matches: matchesIn(hit.text, query) }));
}
