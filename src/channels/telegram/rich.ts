// The words of a rich message. Its kinds of block are many and still growing, so they are read by their fields' names.

/** The fields that hold words, in reading order. A list in an inline field is one line, and in the others several. */
const INLINE = ["summary", "text", "expression", "alternative_text", "button", "caption", "credit"];
const STACKED = ["blocks", "items", "buttons"];

function listed(value: unknown, separator: string): string {
  return [value].flat().map(richText).join(separator);
}

export function richText(node: unknown): string {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return listed(node, "");
  if (typeof node !== "object" || node === null) return "";
  const fields = new Map<string, unknown>(Object.entries(node));
  const lines = [
    ...INLINE.map((name) => richText(fields.get(name))),
    ...STACKED.map((name) => listed(fields.get(name), "\n")),
    ...[fields.get("cells")].flat().map((row) => listed(row, " | ")),
  ];
  const url = richText(fields.get("url"));
  return [richText(fields.get("label")), lines.filter(Boolean).join("\n"), url && `(${url})`].filter(Boolean).join(" ");
}
