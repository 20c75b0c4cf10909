// Numbers as people read them in a terminal.
import { MINUTE, SECOND } from "../base/clock.ts";
import { type Cost, totalOf } from "../base/money.ts";
import { dollars, printable } from "../base/text.ts";
import { columns } from "./print.ts";

const BAR_CELLS = 12;
const EIGHTHS = " ▏▎▍▌▋▊▉";

/** A bar for a share from 0 to 1. Any share above 0 gets at least a sliver. */
export function bar(share: number, cells = BAR_CELLS): string {
  const eighths = share > 0 ? Math.max(1, Math.round(Math.min(1, share) * cells * 8)) : 0;
  return ("█".repeat(Math.floor(eighths / 8)) + EIGHTHS.charAt(eighths % 8)).trimEnd();
}

/** Gives each row a bar, the largest one full. */
export function barsOf<Row>(rows: readonly Row[], size: (row: Row) => number): (row: Row) => string {
  const largest = rows.reduce((most, row) => Math.max(most, size(row)), 0);
  return (row) => bar(size(row) / largest);
}

export function duration(ms: number): string {
  if (ms < SECOND) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
  return ms < 2 * MINUTE ? `${(ms / SECOND).toFixed(1)} s` : `${(ms / MINUTE).toFixed(1)} min`;
}

export function cost(row: Cost): string {
  const usd = totalOf(row);
  return usd === null ? "-" : `${row.estimated_usd ? "~" : ""}${dollars(usd)}`;
}

/** A footnote for the `~` that `cost` puts before an estimate, if any row has one. */
export function estimateNote(rows: readonly Cost[]): string {
  return rows.some((row) => row.estimated_usd) ? "\n\n~ marks an estimate, where the provider reported no cost." : "";
}

const AMOUNT_OR_NONE = /^(-?|~?\$?[\d,.]+(%| ms| s| min)?)$/;

type Cell = string | number | null;

/** Each column is a heading and how to fill it. Counts and amounts line up on the right. */
export function table<Row>(rows: readonly Row[], fields: Record<string, (row: Row) => Cell>): string {
  const text = (cell: Cell): string =>
    typeof cell === "number" ? cell.toLocaleString("en-US") : printable(cell ?? "-").replace(/[\n\t]/g, " ");
  const headings = Object.keys(fields);
  const body = rows.map((row) => Object.values(fields).map((fill) => text(fill(row))));
  const numeric = headings.map((_, index) => body.every((cells) => AMOUNT_OR_NONE.test(cells[index] ?? "")));
  return columns([headings, ...body], numeric);
}
