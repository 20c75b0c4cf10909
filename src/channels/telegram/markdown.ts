// Markdown as plain text plus entities. With no parse mode, nothing that a model writes can make Telegram refuse it.
import { type Formatted, plain } from "../chat/split.ts";
import { Source } from "./source.ts";
import { type Style, Writer } from "./writer.ts";

/** What `Bun.markdown.react` builds. */
type Node = string | Element;
interface Element {
  type: string;
  props: {
    children?: Node[];
    href?: string;
    src?: string;
    alt?: string;
    title?: string;
    language?: string;
    start?: number;
    checked?: boolean;
    align?: string;
  };
}

const DIALECT = { noHtmlBlocks: true, noHtmlSpans: true, autolinks: { url: true } };
const MAX_URL = 2048;
/** A longer cell sticks out, instead of padding every other row. */
const MAX_COLUMN = 60;
/** Telegram would show a tab as one space. */
const TAB = "    ";
const INDENT = "   ";

const childrenOf = ({ props }: Element): Node[] => props.children ?? [];
const elementsOf = (parent: Element): Element[] => childrenOf(parent).filter((node) => typeof node !== "string");

/** The address as Telegram takes it. One with another scheme, or whose host has no dot, fails the whole message. */
function linkable(address: string): string | undefined {
  const url = URL.parse(address);
  const isTaken = url && /^https?:$/.test(url.protocol) && /^[\w-]+(\.[\w-]+)+$/.test(url.hostname) && url.port !== "0";
  return isTaken && !url.username && !url.password && url.href.length <= MAX_URL ? url.href : undefined;
}

class Renderer {
  readonly out = new Writer();
  /** Those that went into entities, as they were written. */
  readonly addresses: string[] = [];
  #depth = 0;
  /** A list item's marker has just been written, so its first block stays on that line. */
  #atMarker = false;

  constructor(
    private readonly source: Source,
    /** There will be no entities, so a link must show its address. */
    private readonly inGrid = false,
  ) {}

  #write(text: string): void {
    this.#atMarker = false;
    this.out.write(text.replaceAll("\t", TAB));
  }

  #block(body: () => void): void {
    const breaks = this.#depth > 0 ? "\n" : "\n\n";
    if (!this.#atMarker) this.out.gap(breaks);
    body();
    this.out.gap(breaks);
  }

  children(parent: Element): void {
    for (const node of childrenOf(parent)) {
      if (typeof node === "string") this.#write(node);
      else this.#element(node);
    }
  }

  #element(node: Element): void {
    const { type, props } = node;
    const inside = (): void => this.children(node);
    const styled = (style: Style["type"]): void => this.out.styled({ type: style }, inside);
    const marks = type === "em" || type === "strong" || type === "del" ? this.#literalMarks(node) : undefined;
    if (marks) this.children({ type, props: { children: [marks, ...childrenOf(node), marks] } });
    else if (type === "em") styled("italic");
    else if (type === "strong") styled("bold");
    else if (type === "del") styled("strikethrough");
    else if (type === "code") styled("code");
    else if (type === "br") this.#write("\n");
    else if (type === "a") this.#link(node, props.href);
    else if (type === "img") this.#link({ type, props: { ...props, children: [props.alt ?? ""] } }, props.src);
    else if (type === "ul" || type === "ol") this.#list(node);
    else if (type === "pre") this.#code(textOf(node).trimEnd(), props.language?.slice(0, 32));
    else if (type === "table") this.#code(grid(node, this.source));
    else if (type === "hr") this.#block(() => this.#write("———"));
    else if (type === "blockquote") this.#block(() => styled("blockquote"));
    else if (/^h\d$/.test(type)) this.#block(() => styled("bold"));
    else this.#block(inside);
  }

  /** 2*3*4 is a sum, 3~5 a range, src/*.ts a pattern and __init__ a name, whatever Markdown says. */
  #literalMarks(emphasis: Element): string | undefined {
    const text = textOf(emphasis);
    if (emphasis.type === "del") return this.source.isStruck(text) ? undefined : "~";
    if (emphasis.type === "strong" && this.source.isDunder(text)) return "__";
    const isSum = /[a-z\d]/i.test(this.out.touching) && /^[a-z\d]/i.test(text);
    const isPattern = this.out.touching === "/" && /^[./]/.test(text);
    if (!isSum && !isPattern) return undefined;
    return emphasis.type === "strong" ? "**" : "*";
  }

  #code(text: string, language?: string): void {
    this.#block(() => this.out.styled({ type: "pre", language }, () => this.#write(text)));
  }

  #link(node: Element, written = ""): void {
    const address = written.replaceAll("&amp;", "&").replace(/\\([!-/:-@[-`{-~])/g, "$1");
    const label = textOf(node).trim();
    const url = this.inGrid || this.out.isIn("text_link") ? undefined : linkable(address);
    // Telegram finds a bare address by itself.
    if (label === address || label === "") this.#write(address);
    else if (url) this.out.styled({ type: "text_link", url }, () => this.children(node));
    else this.children({ type: "a", props: { children: [...childrenOf(node), address && ` (${address})`] } });
    if (url) this.addresses.push(written);
    if (node.props.title) this.#write(` (${node.props.title})`);
  }

  #list(list: Element): void {
    this.#block(() => {
      const indent = INDENT.repeat(this.#depth++);
      const start = list.props.start ?? 1;
      let counted = start - 1;
      for (const item of elementsOf(list)) {
        const { checked } = item.props;
        const written = list.type === "ol" ? this.source.takeNumber(textOf(item)) : undefined;
        // "1." before every item asks for them to be counted.
        counted = written === undefined || written === start ? counted + 1 : written;
        const number = list.type === "ol" ? `${counted}. ` : "";
        const box = checked === undefined ? "" : checked ? "☑ " : "☐ ";
        this.out.gap("\n");
        this.#write(indent + (number + box || "• "));
        this.#atMarker = true;
        this.children(item);
        this.#atMarker = false;
      }
      this.#depth--;
    });
  }
}

function textOf(node: Node): string {
  return typeof node === "string" ? node : (node.props.alt ?? childrenOf(node).map(textOf).join(""));
}

function cellText(cell: Element, source: Source): string {
  const renderer = new Renderer(source, true);
  renderer.children(cell);
  return renderer.out.text;
}

function grid(table: Element, source: Source): string {
  const rows = elementsOf(table).flatMap(elementsOf).map(elementsOf);
  const cells = rows.map((row) => row.map((cell) => cellText(cell, source)));
  const widths = (cells[0] ?? []).map((_, column) =>
    Math.min(MAX_COLUMN, Math.max(...cells.map((row) => Bun.stringWidth(row[column] ?? "")))),
  );
  const padded = (text: string, column: number): string => {
    const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - Bun.stringWidth(text)));
    return rows[0]?.[column]?.props.align === "right" ? padding + text : text + padding;
  };
  const lines = cells.map((row) => row.map(padded).join(" | ").trimEnd());
  return lines.toSpliced(1, 0, widths.map((width) => "-".repeat(width)).join("-+-")).join("\n");
}

/** Its group is a word. The other branches step over what is syntax: entities, list numbers and ticks. */
const WORD = /&#?\w{1,32};|\b\d{1,9}[.)]|\[x\]|([\p{L}\p{N}]+)/giu;
const LINK_LABEL = /\]\[[^\][]*\]/g;

/** Markdown discards some text, such as a table's surplus cells and a definition that nothing refers to. */
function discardedLines(markdown: string, { out, addresses }: Renderer): string[] {
  const languages = out.entities.flatMap(({ language }) => language ?? []);
  const shown = [out.text, ...addresses, ...languages, ...(markdown.match(LINK_LABEL) ?? [])].join(" ");
  const words = new Set(shown.split(/[^\p{L}\p{N}]+/u));
  const isLost = (word = ""): boolean => word !== "" && !words.has(word) && !shown.includes(word);
  return markdown.split("\n").filter((line) => line.matchAll(WORD).some(([, word]) => isLost(word)));
}

export function render(source: string): Formatted {
  const markdown = source.toWellFormed();
  const renderer = new Renderer(new Source(markdown));
  try {
    // oxlint-disable-next-line typescript/consistent-type-assertions -- the edge: Bun types its tree only where React is installed
    renderer.children(Bun.markdown.react(markdown, undefined, DIALECT) as Element);
  } catch (error) {
    // Nested too deep to walk.
    if (error instanceof RangeError) return plain(markdown);
    throw error;
  }
  const { out } = renderer;
  out.gap("\n\n");
  out.write(discardedLines(markdown, renderer).join("\n"));
  return { text: out.text, entities: out.entities };
}
