// The one reader of a reply's Markdown. It runs in the browser too.
import type { Token } from "markdown-it";
import { parser } from "./dialect.ts";
import { textOf } from "./text.ts";
import type { Block, Inline, Item, Link, Table } from "./tree.ts";

const MAX_CHARS = 100_000;
/** Well below the depth at which the parser starts to skip text. */
const MAX_DEPTH = 50;
/** In all tables together. A row counts once for each line of its tallest cell, as a grid of text pads them all. */
const MAX_CELLS = 10_000;

const ALIGNMENTS = ["left", "center", "right"] as const;
const LANGUAGE = /^\S{1,32}(?!\S)/;
const TASK = /^\[[ x]\] /i;

class PastLimit extends Error {}

/** A token with those that it encloses. */
interface Node {
  token: Token;
  children: Node[];
}

function nest(tokens: readonly Token[], depth = 0): Node[] {
  const top: Node[] = [];
  const open = [top];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    if (depth + open.length > MAX_DEPTH) throw new PastLimit();
    const children = token.children ? nest(token.children, depth + open.length) : [];
    open.at(-1)?.push({ token, children });
    if (token.nesting > 0) open.push(children);
  }
  return top;
}

function link({ token, children }: Node): Inline[] {
  const isImage = token.type === "image";
  const href = String(token.attrGet(isImage ? "src" : "href"));
  const title = token.attrGet("title");
  const label = inlines(children);
  const shown: Link = { type: "link", href, isImage, children: textOf(label).trim() === "" ? [href] : label };
  return title ? [shown, ` (${title})`] : [shown];
}

function inline(node: Node): Inline | Inline[] {
  const { type, tag, content, markup } = node.token;
  if (type === "inline") return inlines(node.children);
  if (tag === "strong" || tag === "em") return { type: tag, children: inlines(node.children) };
  if (tag === "s") return { type: "del", children: inlines(node.children) };
  if (tag === "code") return { type: "code", text: content };
  if (tag === "a" || tag === "img") return link(node);
  if (tag === "math") return { type: "formula", tex: content, isDisplayed: type !== "formula", written: markup };
  return tag === "br" ? "\n" : content || [];
}

function inlines(nodes: readonly Node[]): Inline[] {
  return nodes.flatMap(inline);
}

function paragraph(text: string): Block[] {
  return text === "" ? [] : [{ type: "paragraph", children: [text] }];
}

/** Whatever follows the language on a fence, such as a file's name, goes above the code. */
function code({ info, content }: Token): Block[] {
  const [caption, text] = [info.trim(), content.trimEnd()];
  if (text === "") return paragraph(caption);
  const language = LANGUAGE.exec(caption)?.[0];
  return [...paragraph(caption.slice(language?.length).trim()), { type: "pre", text, language }];
}

/** Removes the "[x] " that begins a task, and says whether it is ticked. */
function takeTick([first]: readonly Node[]): boolean | undefined {
  const text = first?.token.tag === "p" ? first.children[0]?.children[0]?.token : undefined;
  const box = text?.type === "text" && TASK.exec(text.content)?.[0];
  if (!box) return undefined;
  text.content = text.content.slice(box.length);
  return box !== "[ ] ";
}

class Reading {
  #cells = 0;

  blocks(nodes: readonly Node[]): Block[] {
    return nodes.flatMap((node) => this.#block(node));
  }

  #block({ token, children }: Node): Block | Block[] {
    const { type, tag } = token;
    if (tag === "p") return { type: "paragraph", children: inlines(children) };
    if (type === "heading_open") return { type: "heading", level: Number(tag[1]), children: inlines(children) };
    if (tag === "blockquote") return { type: "quote", children: this.blocks(children) };
    if (tag === "ul" || tag === "ol") return { type: "list", items: this.#items(children, tag === "ol") };
    if (tag === "table") return this.#table(children.flatMap((section) => section.children));
    if (tag === "code") return code(token);
    return tag === "hr" ? { type: "rule" } : paragraph(token.content);
  }

  /** Items keep the numbers that they were given, unless all have the same one, which asks for them to be counted. */
  #items(nodes: readonly Node[], isNumbered: boolean): Item[] {
    const isCounted = new Set(nodes.map(({ token }) => token.info)).size === 1;
    return nodes.map(({ token, children }, index) => {
      const number = isNumbered ? Number(token.info) + (isCounted ? index : 0) : undefined;
      const checked = takeTick(children);
      return { number, checked, children: this.blocks(children) };
    });
  }

  #table(nodes: readonly Node[]): Table {
    const rows = nodes.map((row) => row.children.map((cell) => inlines(cell.children)));
    for (const row of rows) {
      this.#cells += row.length * row.reduce((lines, cell) => Math.max(lines, textOf(cell).split("\n").length), 1);
    }
    if (this.#cells > MAX_CELLS) throw new PastLimit();
    const styles = nodes[0]?.children.map(({ token }) => token.attrGet("style")) ?? [];
    const align = styles.map((style) => ALIGNMENTS.find((side) => style === `text-align:${side}`));
    return { type: "table", align, rows };
  }
}

/** Every word of the text is in the tree. Past a limit on length, depth or cells, it is one paragraph, as written. */
export function readMarkdown(source: string): Block[] {
  const markdown = source.toWellFormed();
  if (markdown.length > MAX_CHARS) return paragraph(markdown);
  try {
    // The budget stops the parser from filling short rows with empty cells far past the limit.
    return new Reading().blocks(nest(parser.parse(markdown, { tableCellBudget: 2 * MAX_CELLS })));
  } catch (error) {
    if (error instanceof PastLimit) return paragraph(markdown);
    throw error;
  }
}
