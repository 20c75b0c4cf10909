// Markdown has no merged cells, so each place that one covers gets its text, and the cells after it keep their columns.
import { excerpt } from "../text.ts";

/** A cell that lays out a page can hold the whole of it. */
const MAX_REPEATED_BYTES = 100;

interface Part {
  localName: string;
  textContent: string;
  children: Part[];
  getAttribute(name: string): string | null;
  cloneNode(): Part;
  append(...parts: Part[]): void;
}

function spanOf(cell: Part, attribute: string, most: number): number {
  return Math.min(most, Math.max(1, Number.parseInt(cell.getAttribute(attribute) ?? "", 10) || 1));
}

function repeated(cell: Part): Part {
  const copy = cell.cloneNode();
  copy.textContent = excerpt(cell.textContent, MAX_REPEATED_BYTES);
  return copy;
}

/** Takes the element that holds the rows. */
export function fillSpans({ children }: Part): void {
  const rows = children.filter(({ localName }) => localName === "tr");
  // Pages write colspan="100" for "all of them".
  const width = rows.reduce((most, row) => Math.max(most, row.children.length), 0);
  const grid: Array<Array<Part | undefined>> = rows.map(() => []);
  for (const [top, row] of rows.entries()) {
    const places = grid[top] ?? [];
    let left = 0;
    for (const cell of row.children.filter(({ localName }) => localName === "td" || localName === "th")) {
      while (places[left]) left++;
      const right = left + spanOf(cell, "colspan", width);
      for (const covered of grid.slice(top, top + spanOf(cell, "rowspan", rows.length)))
        for (let column = left; column < right; column++)
          covered[column] = covered === places && column === left ? cell : repeated(cell);
    }
    for (const cell of places) if (cell) row.append(cell);
  }
}
