// Keeps the Markdown renderer from changing what a text means, as it would by reading 2*3*4 as emphasis.
// Such a mark is swapped for a Unicode noncharacter of the same width, and swapped back after rendering.
// Escaping it would not do, since the backslash would show in code and in addresses.

const MARKS = "*_~|";
const FIRST_MASK = 0xfdd0;

/** 2*3*4 and x**2 are sums, src/*.ts is a pattern, 3~5 a range and __init__ a name. */
const LITERAL =
  /(?<=[A-Za-z\d)])(?:\*(?=[A-Za-z\d(])|\*\*(?=\d))|(?<=\/)\*+(?=[./][\w*])|(?<![~\\])~(?!~)|__[a-z][a-z_]{0,30}__/g;
const TABLE_RULE = /^(?=.*\|)[ |:]*-[ |:-]*$/;
const CODE_SPAN = /(`+).*?\1/g;
/** A bar at either end of a row divides no cells. */
const CELL_DIVIDER = /(?<!\\|^ *)\|(?! *$)/g;
const NUMBERED = /^( *)(\d{1,9})[.)](?= )/;

function mask(text: string): string {
  return text.replace(/[*_~|]/g, (mark) => String.fromCharCode(FIRST_MASK + MARKS.indexOf(mark)));
}

export function unmask(rendered: string): string {
  return rendered.replace(/[\ufdd0-\ufdd3]/g, (char) => MARKS.charAt(char.charCodeAt(0) - FIRST_MASK));
}

/** Takes a text's lines in order, apart from those of fenced code. */
export class Literals {
  /** How many dividers a row has, inside a table. */
  #dividers: number | undefined;
  /** The last numbered item at each indentation. */
  readonly #items = new Map<string, { number: number; delimiter: string }>();
  #inParagraph = false;

  protect(line: string): string {
    const kept = this.#keepNumber(this.#keepCells(line)).replace(LITERAL, mask);
    this.#inParagraph = /^[^#]/.test(line);
    return kept;
  }

  /** The renderer drops the cells of a row that its table has no column for, so they are joined to the last cell. */
  #keepCells(line: string): string {
    if (line.trim() === "") this.#dividers = undefined;
    else if (TABLE_RULE.test(line)) this.#dividers = line.match(CELL_DIVIDER)?.length ?? 0;
    if (this.#dividers === undefined) return line;
    let room = this.#dividers;
    return line
      .replace(CODE_SPAN, (code) => code.replace(CELL_DIVIDER, mask))
      .replace(CELL_DIVIDER, (bar) => (room-- > 0 ? bar : mask(bar)));
  }

  /**
   * The renderer renumbers a list, so "1." and "5." would show as 1 and 2. Switching between "." and ")" starts
   * a new list, which keeps its number. A list that repeats one number is left to be renumbered.
   */
  #keepNumber(line: string): string {
    return line.replace(NUMBERED, (written, indent: string, digits: string) => {
      const number = Number(digits);
      // Only a 1 starts a list in a paragraph. Other numbers there are text already.
      if (this.#inParagraph && number !== 1 && !this.#items.has(indent)) return written;
      const last = this.#items.get(indent) ?? { number, delimiter: written.slice(-1) };
      const jumps = number !== last.number && number !== last.number + 1;
      const other = last.delimiter === "." ? ")" : ".";
      const delimiter = jumps ? other : last.delimiter;
      this.#items.set(indent, { number, delimiter });
      return indent + digits + delimiter;
    });
  }
}
