// A model's Markdown as elements. No string ever becomes markup, and no address in it is fetched.
import { type ComponentChild, cloneElement, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { readMarkdown } from "../../../../base/markdown/read.ts";
import { addressNote, textOf } from "../../../../base/markdown/text.ts";
import type { Block, Inline, Item, Link, Table } from "../../../../base/markdown/tree.ts";
import { CodeBlock } from "./code.tsx";
import { MathFormula } from "./formula.tsx";

/** The page's own headings are above any of a reply's. */
const FIRST_HEADING = 2;
/** A longer cell is kept wide, or a table that scrolls would give each of its words a line. */
const SHORT_CELL_CHARS = 30;

/** An image is a link too: loading one would carry its address out with no click. */
function link(node: Link): ComponentChild {
  const label = [node.isImage && "Image: ", node.children.map(inline)];
  if (!/^(https?:\/\/|mailto:)/i.test(node.href)) return [label, addressNote(node)];
  return (
    <a href={node.href} title={node.href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function inline(node: Inline): ComponentChild {
  if (typeof node === "string") return node;
  if (node.type === "code") return <code>{node.text}</code>;
  if (node.type === "formula") return <MathFormula formula={node} />;
  return node.type === "link" ? link(node) : h(node.type, null, node.children.map(inline));
}

function table({ align, rows: [header = [], ...body] }: Table): VNode {
  const row = (tag: string, cells: Inline[][]): VNode => (
    <tr>
      {cells.map((cell, column) =>
        h(tag, { class: align[column], "data-long": textOf(cell).length > SHORT_CELL_CHARS }, cell.map(inline)),
      )}
    </tr>
  );
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{row("th", header)}</thead>
        <tbody>{body.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  );
}

function item({ number, checked, children }: Item): VNode {
  const isTask = checked !== undefined;
  return (
    <li value={number} class={isTask ? "task" : undefined}>
      {isTask && <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "To do"} />}
      {children.map(block)}
    </li>
  );
}

function block(node: Block): VNode {
  switch (node.type) {
    case "paragraph":
      return <p>{node.children.map(inline)}</p>;
    case "heading":
      return h(`h${Math.max(FIRST_HEADING, node.level)}`, null, node.children.map(inline));
    case "quote":
      return <blockquote>{node.children.map(block)}</blockquote>;
    case "list":
      return h(node.items[0]?.number === undefined ? "ul" : "ol", null, node.items.map(item));
    case "pre":
      return <CodeBlock code={node.text} language={node.language ?? ""} />;
    case "table":
      return table(node);
    case "rule":
      return <hr />;
  }
}

/** Only for outermost blocks: `auto` does not read the text of an element that has a `dir` itself. */
function directed(node: Block): VNode {
  return cloneElement(block(node), { dir: "auto" });
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{readMarkdown(text).map(directed)}</div>, [text]);
}
