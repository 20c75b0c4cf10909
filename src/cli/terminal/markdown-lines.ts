// A reply as the lines of a terminal.
import { columnWidths, grid } from "../../base/markdown/grid.ts";
import { plainFormula } from "../../base/markdown/plain-formula.ts";
import { readMarkdown } from "../../base/markdown/read.ts";
import { addressNote, markerOf } from "../../base/markdown/text.ts";
import type { Block, Inline, Item, Table } from "../../base/markdown/tree.ts";
import { printable } from "../../base/text.ts";

/** The codes that turn each style on and off. */
const STYLES = { strong: [1, 22], em: [3, 23], link: [4, 24], del: [9, 29], code: [36, 39] } as const;
/** Deep nesting and many columns squeeze text no further than this. */
const MIN_WIDTH = 8;
const CELL_GAP = " │ ".length;

function styled(style: keyof typeof STYLES, text: string): string {
  const [on, off] = STYLES[style];
  return Bun.enableANSIColors ? `\x1b[${on}m${text}\x1b[${off}m` : text;
}

/** An entity such as `&#13;` can spell a control character, so text is made printable after it is read. */
function inline(node: Inline): string {
  if (typeof node === "string") return printable(node).replaceAll("\t", "    ");
  if (node.type === "formula") return inline(plainFormula(node));
  if (node.type === "code") return styled("code", inline(node.text));
  return styled(node.type, inlines(node.children)) + (node.type === "link" ? inline(addressNote(node)) : "");
}

function inlines(nodes: readonly Inline[]): string {
  return nodes.map(inline).join("");
}

function wrapped(text: string, width: number): string {
  return Bun.wrapAnsi(text, Math.max(MIN_WIDTH, width), { hard: true });
}

/** Bun colours code only as part of Markdown, so it gets a fence that nothing in the code can close. */
function highlighted(text: string, language = ""): string[] {
  const code = printable(text);
  const fence = "~".repeat(code.matchAll(/~+/g).reduce((longest, [run]) => Math.max(longest, run.length), 2) + 1);
  const markdown = `${fence} ${printable(language)}\n${code}\n${fence}`;
  return Bun.markdown.ansi(markdown, { columns: 0, colors: Bun.enableANSIColors }).trimEnd().split("\n");
}

/** The widest columns are wrapped until the table fits. */
function table({ rows, align }: Table, width: number): string[] {
  const cells = rows.map((row) => row.map(inlines));
  const widths = columnWidths(cells);
  const fits = (cap: number): boolean =>
    widths.reduce((sum, column) => sum + Math.min(cap, column) + CELL_GAP, -CELL_GAP) <= width;
  let cap = Math.max(...widths);
  while (cap > MIN_WIDTH && !fits(cap)) cap--;
  // Where no wrapping would make it fit, wrapping would only add lines.
  const fitted = fits(cap) ? cells.map((row) => row.map((cell) => wrapped(cell, cap))) : cells;
  return grid(fitted, align, "│─┼");
}

function item(entry: Item, width: number): string[] {
  const marker = markerOf(entry);
  const [first = "", ...rest] = entry.children.flatMap((child) => block(child, width - marker.length));
  return [marker + first, ...rest.map((line) => " ".repeat(marker.length) + line)];
}

function block(node: Block, width: number): string[] {
  switch (node.type) {
    case "paragraph":
      return wrapped(inlines(node.children), width).split("\n");
    case "heading":
      return wrapped(styled("strong", inlines(node.children)), width).split("\n");
    case "quote":
      return blocks(node.children, width - 2).map((line) => `│ ${line}`);
    case "list":
      return node.items.flatMap((entry) => item(entry, width));
    case "pre":
      return highlighted(node.text, node.language);
    case "table":
      return table(node, width);
    case "rule":
      return ["─".repeat(Math.max(MIN_WIDTH, width))];
  }
}

function blocks(nodes: readonly Block[], width: number): string[] {
  return nodes.flatMap((node) => ["", ...block(node, width)]).slice(1);
}

/** No line is wider than `columns`, so each takes exactly one row of the screen. */
export function markdownLines(markdown: string, columns: number): string[] {
  return blocks(readMarkdown(printable(markdown)), columns).flatMap((line) =>
    Bun.wrapAnsi(line, columns, { hard: true, trim: false }).split("\n"),
  );
}
