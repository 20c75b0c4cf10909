// A table in a font of fixed width. It measures text with Bun, so it is not for the browser.
import type { Table } from "./tree.ts";

/** A longer cell sticks out, instead of padding every other row. */
const MAX_COLUMN = 60;

export function columnWidths(rows: readonly string[][]): number[] {
  const widest = (column: number): number =>
    rows
      .flatMap((row) => row[column]?.split("\n") ?? [])
      .reduce((width, line) => Math.max(width, Bun.stringWidth(line)), 0);
  return (rows[0] ?? []).map((_, column) => Math.min(MAX_COLUMN, widest(column)));
}

/** A cell may have several lines. `strokes` are the upright, the level one and their crossing. */
export function grid(rows: readonly string[][], align: Table["align"], strokes = "|-+"): string[] {
  const [upright, level = "", crossing] = strokes;
  const widths = columnWidths(rows);
  const padded = (text: string, column: number): string => {
    const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - Bun.stringWidth(text)));
    return align[column] === "right" ? padding + text : text + padding;
  };
  const [header = [], ...body] = rows.map((row) => {
    const cells = row.map((cell) => cell.split("\n"));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      cells
        .map((lines, column) => padded(lines[line] ?? "", column))
        .join(` ${upright} `)
        .trimEnd(),
    );
  });
  return [...header, widths.map((width) => level.repeat(width)).join(level + crossing + level), ...body.flat()];
}
