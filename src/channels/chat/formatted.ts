// A reply as plain text plus entities. No markup is sent, so nothing that a model writes can make a messenger refuse it.
import { grid } from "../../base/markdown/grid.ts";
import { plainFormula } from "../../base/markdown/plain-formula.ts";
import { readMarkdown } from "../../base/markdown/read.ts";
import { addressNote, markerOf } from "../../base/markdown/text.ts";
import type { Block, Inline, Item, Link } from "../../base/markdown/tree.ts";
import type { Formatted } from "./split.ts";
import { Writer } from "./writer.ts";

const STYLES = { strong: "bold", em: "italic", del: "strikethrough" } as const;
const MAX_URL = 2048;
/** A messenger would show a tab as one space. */
const TAB = "    ";
const INDENT = "   ";

/** The address as every messenger takes it. In Telegram, another scheme or a host with no dot fails the whole message. */
function linkable(address: string): string | undefined {
  const url = URL.parse(address);
  const isTaken = url && /^https?:$/.test(url.protocol) && /^[\w-]+(\.[\w-]+)+$/.test(url.hostname) && url.port !== "0";
  return isTaken && !url.username && !url.password && url.href.length <= MAX_URL ? url.href : undefined;
}

class Renderer {
  readonly out = new Writer();
  #depth = 0;
  /** A list item's marker has just been written, so its first block stays on that line. */
  #atMarker = false;

  /** In a grid there will be no entities, so a link must show its address. */
  constructor(private readonly inGrid = false) {}

  #write(text: string): void {
    this.#atMarker = false;
    this.out.write(text.replaceAll("\t", TAB));
  }

  blocks(blocks: readonly Block[]): void {
    const breaks = this.#depth > 0 ? "\n" : "\n\n";
    for (const block of blocks) {
      if (!this.#atMarker) this.out.gap(breaks);
      this.#block(block);
      this.out.gap(breaks);
    }
  }

  #block(block: Block): void {
    switch (block.type) {
      case "paragraph":
        return this.inlines(block.children);
      case "heading":
        return this.out.styled({ type: "bold" }, () => this.inlines(block.children));
      case "quote":
        return this.out.styled({ type: "blockquote" }, () => this.blocks(block.children));
      case "list":
        return this.#list(block.items);
      case "pre":
        return this.out.styled({ type: "pre", language: block.language }, () => this.#write(block.text));
      case "table": {
        const cells = block.rows.map((row) => row.map(cellText));
        return this.out.styled({ type: "pre" }, () => this.#write(grid(cells, block.align).join("\n")));
      }
      case "rule":
        return this.#write("———");
    }
  }

  inlines(nodes: readonly Inline[]): void {
    for (const node of nodes) {
      if (typeof node === "string") this.#write(node);
      else if (node.type === "code") this.out.styled({ type: "code" }, () => this.#write(node.text));
      else if (node.type === "formula") this.inlines([plainFormula(node)]);
      else if (node.type === "link") this.#link(node);
      else this.out.styled({ type: STYLES[node.type] }, () => this.inlines(node.children));
    }
  }

  #link(link: Link): void {
    const note = addressNote(link);
    // A messenger finds a bare address by itself.
    const url = note === "" || this.inGrid || this.out.isIn("text_link") ? undefined : linkable(link.href);
    if (url) this.out.styled({ type: "text_link", url }, () => this.inlines(link.children));
    else this.inlines([...link.children, note]);
  }

  #list(items: readonly Item[]): void {
    const indent = INDENT.repeat(this.#depth++);
    for (const item of items) {
      this.out.gap("\n");
      this.#write(indent + markerOf(item));
      this.#atMarker = true;
      this.blocks(item.children);
      this.#atMarker = false;
    }
    this.#depth--;
  }
}

function cellText(cell: readonly Inline[]): string {
  const renderer = new Renderer(true);
  renderer.inlines(cell);
  return renderer.out.text;
}

export function formatted(markdown: string): Formatted {
  const renderer = new Renderer();
  renderer.blocks(readMarkdown(markdown));
  return { text: renderer.out.text, entities: renderer.out.entities };
}
