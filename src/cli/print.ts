import { printable } from "../base/text.ts";

/** A line of a command's result. */
export function print(text: string): undefined {
  console.log("%s", text);
}

/** A line for the person at the terminal that is no part of the result. */
export function remark(text: string): void {
  console.warn("%s", printable(text));
}

/** Tab-separated, for other programs. */
export function printRows(rows: ReadonlyArray<ReadonlyArray<string | number>>): void {
  if (rows.length > 0) print(rows.map((row) => row.join("\t")).join("\n"));
}

/** Aligned and indented, for people. `toTheRight` says, for each column, whether it is aligned on the right. */
export function columns(rows: ReadonlyArray<readonly string[]>, toTheRight: readonly boolean[] = []): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, Bun.stringWidth(cell));
  const padded = (cell: string, index: number): string => {
    const gap = " ".repeat((widths[index] ?? 0) - Bun.stringWidth(cell));
    return toTheRight[index] ? gap + cell : cell + gap;
  };
  return rows.map((row) => `  ${row.map(padded).join("  ")}`.trimEnd()).join("\n");
}
