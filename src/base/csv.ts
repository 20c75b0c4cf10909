export type Cell = string | number | boolean | null | { text: string | null };

/** A spreadsheet would run this as a formula, or read it as a number or a date, such as "5-3-1". */
const NOT_READ_AS_TEXT = /^\s*[=+\-@＝＋－＠]|^[\d\s.,:/%e-]*\d[\s%]*$/i;

function cell(value: Cell): string {
  if (value === null) return "";
  if (typeof value !== "object") return String(value);
  const { text } = value;
  return text === null ? "" : `"${NOT_READ_AS_TEXT.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function record(cells: readonly Cell[]): string {
  return `${cells.map(cell).join(",")}\r\n`;
}

/** Wrap what a user or a model wrote in `{ text }`. */
export function csvFile(name: string, rows: readonly Cell[][]): { name: string; mime: string; bytes: Uint8Array } {
  // Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
  return { name, mime: "text/csv; charset=utf-8", bytes: Buffer.from(`\ufeff${rows.map(record).join("")}`) };
}
