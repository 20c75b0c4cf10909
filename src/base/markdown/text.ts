// Parts of the tree as bare text.
import type { Inline, Item, Link } from "./tree.ts";

export function textOf(inlines: readonly Inline[]): string {
  const pieces = inlines.map((node) => {
    if (typeof node === "string") return node;
    if (node.type === "formula") return node.written;
    return node.type === "code" ? node.text : textOf(node.children);
  });
  return pieces.join("");
}

/** What must follow a link's label where it cannot be clicked: its address, unless the label says it already. */
export function addressNote({ href, children }: Link): string {
  const label = textOf(children).trim();
  return ["", label, `mailto:${label}`].includes(href) ? "" : ` (${href})`;
}

export function markerOf({ number, checked }: Item): string {
  const box = checked === undefined ? "" : checked ? "☑ " : "☐ ";
  return (number === undefined ? "" : `${number}. `) + box || "• ";
}
