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

/** Wrap what a user or a model wrote in `{ text }`. Other work gets its turn between batches. */
export async function csvFile<Item>(
  name: string,
  header: readonly string[],
  batches: Iterable<readonly Item[]>,
  rowsOf: (item: Item) => Cell[][],
): Promise<{ name: string; mime: string; bytes: Uint8Array }> {
  // Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
  const parts = [Buffer.from(`\ufeff${record(header)}`)];
  for (const batch of batches) {
    parts.push(Buffer.from(batch.flatMap(rowsOf).map(record).join("")));
    await new Promise(setImmediate);
  }
  return { name, mime: "text/csv; charset=utf-8", bytes: Buffer.concat(parts) };
}
