import { parseQuery, type Query } from "./query.ts";
import { type Said, textOf } from "./said.ts";
import { fold } from "./terms.ts";

/** Where the stretch of a long text begins that holds most of the query. */
function bestStart(text: string, { terms }: Query, width: number): number {
  const step = Math.ceil(width / 2);
  // Without its ending, a word is found in other forms too, for half the credit.
  const sought = terms.flatMap((term) => [term.text, term.text.slice(0, Math.max(4, term.text.length - 3))]);
  let best = { start: 0, held: 0 };
  for (let start = 0; start < text.length && best.held < sought.length; start += step) {
    const part = fold(text.slice(start, start + width));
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
