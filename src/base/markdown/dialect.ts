// Markdown as models write it in a chat: CommonMark with tables, formulas and no HTML, and with no text discarded.
import markdownIt, { type StateCore, type StateInline, type Token } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";
import { formulas } from "./formulas.ts";
import { literals, matchHere } from "./literals.ts";

const BREAK_TAG = /<br ?\/?>\n?/iy;
const TAG_WITH_ATTRIBUTES = /<[a-z][\w-]* [\w-]+=["'][^<>\n]*>/iy;
const DIVIDER = /(?<!\\)\|/;
/** A bar, or code or a formula in which bars divide nothing. */
const DIVIDER_OR_SPAN = /`[^`]*`|\$[^\s$][^$]*(?<!\s)\$(?!\d)|\\\||\|/g;

/** `<br>` is a cell's only way to break a line. Other tags are text, and their attributes hold no Markdown or links. */
function htmlTag(state: StateInline, silent: boolean): boolean {
  const lineBreak = matchHere(BREAK_TAG, state);
  const tag = (lineBreak ?? matchHere(TAG_WITH_ATTRIBUTES, state))?.[0];
  if (!tag) return false;
  if (!silent) state.push("html_tag", "", 0).content = lineBreak ? "\n" : tag;
  state.pos += tag.length;
  return true;
}

/** Divides a row that has too many bars. What is still left over stays in the last cell. */
function divide(row: string, cells: readonly Token[]): void {
  const bars = Array.from(row.matchAll(DIVIDER_OR_SPAN)).filter(([match]) => match === "|");
  const edges = [-1, ...bars.slice(0, cells.length - 1).map(({ index }) => index)];
  for (const [column, cell] of cells.entries()) {
    const text = row.slice((edges[column] ?? row.length) + 1, edges[column + 1]);
    cell.content = text.replaceAll("\\|", "|").trim();
  }
}

/** Markdown discards the cells that a table has no column for. */
function surplusCells({ src, tokens }: StateCore): void {
  const lines = src.split("\n");
  let rowStart = 0;
  for (const [index, { type }] of tokens.entries()) {
    if (type === "tr_open") rowStart = index;
    if (type !== "tr_close" || tokens[index - 1]?.type !== "td_close") continue;
    const line = lines[tokens[rowStart]?.map?.[0] ?? -1] ?? "";
    const row = line.trimEnd().replace(/^[\s>]*\|?|(?<!\\)\|$/g, "");
    const cells = tokens.slice(rowStart, index).filter((token) => token.type === "inline");
    if (row.split(DIVIDER).length > cells.length) divide(row, cells);
  }
}

/** Markdown discards a link's definition. One that no link uses, such as a source or a footnote, is text. */
function unusedDefinitions({ src, tokens }: StateCore): void {
  const lines = src.split("\n");
  const labels = ({ children }: Token): unknown[] =>
    (children ?? []).flatMap((child) => [child.meta?.label, ...labels(child)]);
  const used = new Set(tokens.flatMap(labels));
  for (const token of tokens) {
    // Only the first definition of a label counts.
    if (token.type !== "reference_definition" || used.delete(token.meta?.label)) continue;
    const text = lines.slice(...(token.map ?? [])).join("\n");
    token.content = text.slice(text.indexOf("["));
  }
}

const asWritten = (address: string): string => address;

export const parser = markdownIt({ linkify: true }).use(cjkFriendly).use(literals).use(formulas);
parser.inline.ruler.before("autolink", "html_tag", htmlTag);
parser.core.ruler.after("block", "surplus_cells", surplusCells);
parser.core.ruler.disable("strip_references");
parser.core.ruler.push("unused_definitions", unusedDefinitions);
// Each channel decides which addresses it links to, and shows the others.
parser.validateLink = (): boolean => true;
parser.normalizeLink = asWritten;
parser.normalizeLinkText = asWritten;
