// A PDF page has no lines or tables, only pieces of text at places. This sets them as plain text in which columns line up.

/** In points from the page's top left corner. `y` is the baseline. */
export interface Piece {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
}

interface Line {
  cells: Piece[];
  hasProse: boolean;
}

/** Narrower than the letters of small print, so that a cell ends before the next begins. The same on every page. */
const POINTS_PER_CHARACTER = 4;
const MAX_COLUMN = 400;
/** These three are in font sizes. */
const WORD_GAP = 0.15;
const CELL_GAP = 1.1;
const SAME_LINE = 0.6;
const MIN_PROSE_LINES = 3;
const MIN_PROSE_LINE_BYTES = 25;

function gapBetween(a: Piece, b: Piece): number {
  return Math.max(b.left - a.right, a.left - b.right);
}

/** Without its mark, 10³ would read as 103. */
function marked({ text, y, size }: Piece, cell: Piece): string {
  if (size > 0.85 * cell.size || Math.abs(y - cell.y) < 0.05 * cell.size) return text;
  return y < cell.y ? `<sup>${text}</sup>` : `<sub>${text}</sub>`;
}

/** Joins the pieces that follow each other closely on one line. */
function cellsOf(pieces: readonly Piece[]): Piece[] {
  const cells: Piece[] = [];
  let isSpaced = false;
  for (const piece of pieces) {
    const cell = cells.at(-1);
    const size = Math.max(piece.size, cell?.size ?? 0);
    const isBlank = piece.text.trim() === "";
    if (
      cell &&
      !isBlank &&
      Math.abs(piece.y - cell.y) < SAME_LINE * size &&
      gapBetween(cell, piece) < CELL_GAP * size
    ) {
      cell.text += (isSpaced || gapBetween(cell, piece) > WORD_GAP * size ? " " : "") + marked(piece, cell);
      [cell.left, cell.right] = [Math.min(cell.left, piece.left), Math.max(cell.right, piece.right)];
      if (piece.size > cell.size) [cell.y, cell.size] = [piece.y, piece.size];
    } else if (!isBlank) cells.push({ ...piece });
    isSpaced = isBlank;
  }
  return cells;
}

/** Runs of cells that were drawn one under another. */
function blocksOf(cells: readonly Piece[]): Piece[][] {
  const blocks: Piece[][] = [];
  for (const [index, cell] of cells.entries()) {
    const above = cells[index - 1];
    if (above && cell.y > above.y && gapBetween(above, cell) < 0) blocks.at(-1)?.push(cell);
    else blocks.push([cell]);
  }
  return blocks;
}

function isProse(block: readonly Piece[]): boolean {
  const bytes = block.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  return block.length >= MIN_PROSE_LINES && bytes / block.length >= MIN_PROSE_LINE_BYTES;
}

/** Cells at one height share a line whenever they were drawn, but two columns of prose are read one after the other. */
function linesOf(cells: readonly Piece[]): Line[] {
  const lines: Line[] = [];
  const atHeight = new Map<number, Line>();
  for (const block of blocksOf(cells)) {
    const hasProse = isProse(block);
    const beside = ({ y }: Piece): Line | undefined =>
      [0, -1, 1, -2, 2].map((offset) => atHeight.get(Math.round(y) + offset)).find(Boolean);
    const isNextColumn = hasProse && block.filter((cell) => beside(cell)?.hasProse).length > 0;
    for (const cell of block) {
      const shared = isNextColumn ? undefined : beside(cell);
      const line = shared ?? { cells: [], hasProse };
      if (!shared) lines.push(line);
      line.cells.push(cell);
      line.hasProse ||= hasProse;
      atHeight.set(Math.round(cell.y), line);
    }
  }
  return lines;
}

function aligned(cells: readonly Piece[], margin: number): string {
  let [line, width] = ["", 0];
  for (const { text, left } of cells.toSorted((a, b) => a.left - b.left)) {
    const column = Math.min(MAX_COLUMN, Math.round((left - margin) / POINTS_PER_CHARACTER));
    const padded = " ".repeat(Math.max(column - width, line ? 2 : 0)) + text;
    line += padded;
    width += padded.length;
  }
  return line;
}

/** Takes the pieces in the order in which they are drawn, which for prose is the order of reading. */
export function layOut(pieces: readonly Piece[]): string {
  const cells = cellsOf(pieces);
  const margin = cells.reduce((least, { left }) => Math.min(least, left), Infinity);
  const lines = linesOf(cells);
  const isRow = (line: Line | undefined): boolean => (line?.cells.length ?? 0) > 1;
  return lines
    .map((line, index) => {
      // A cell alone on its line, near a table's rows, is one of them or the rest of a wrapped one.
      const isInTable = lines.slice(Math.max(0, index - 2), index + 3).some(isRow);
      return isInTable ? aligned(line.cells, margin) : line.cells[0]?.text;
    })
    .join("\n");
}
