// How a text was written, where Markdown's tree does not say and a reader would be misled.

const FIRST_WORD = /^[\p{L}\p{N}]*/u;
const NUMBERED_LINE = /^[ >]*(\d{1,9})[.)] +([^\]\n]{0,40})/gm;
/** How many numbered lines that are no item, as in a code block, may come between two items. */
const LOOK_AHEAD = 50;

function letters(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, "");
}

export class Source {
  /** Its names like `__init__`, and each `~~` with the word after it. */
  readonly #spellings: ReadonlySet<string>;
  /** Those that no item has claimed or passed. */
  readonly #numbered: Array<{ number: number; opening: string }>;

  constructor(markdown: string) {
    const unstyled = markdown.replace(/~~[*_`[]+/g, "~~");
    this.#spellings = new Set([
      ...(markdown.match(/__[a-z][a-z_]{0,30}__/g) ?? []),
      ...(unstyled.match(/~~[\p{L}\p{N}]*/gu) ?? []),
    ]);
    this.#numbered = Array.from(markdown.matchAll(NUMBERED_LINE), ([, number, rest = ""]) => ({
      number: Number(number),
      opening: letters(rest),
    }));
  }

  isDunder(text: string): boolean {
    return this.#spellings.has(`__${text}__`);
  }

  /** Markdown also strikes out what is between single tildes, as in "3~5 or 10~20". */
  isStruck(text: string): boolean {
    return this.#spellings.has(`~~${FIRST_WORD.exec(text)?.[0]}`);
  }

  /** The number that was written before a list item, which Markdown would count anew. Ask in the order of the text. */
  takeNumber(item: string): number | undefined {
    const text = letters(item.slice(0, 100));
    const index = this.#numbered.slice(0, LOOK_AHEAD).findIndex(({ opening }) => opening && text.startsWith(opening));
    return this.#numbered.splice(0, index + 1).at(-1)?.number;
  }
}
