import { markdownLines } from "./markdown-lines.ts";

export const ERASE_BELOW = "\r\x1b[J";
/** A longer unfinished block is not redrawn for every piece, which would take quadratic time. */
const EAGER_CHARS = 1000;
/** How many times as long as a redraw took is left before the next. */
const REST_FACTOR = 10;

/** Each line, and whether it is part of a fenced block of code. */
function* linesOf(text: string): Generator<[line: string, isCode: boolean]> {
  let fence: string | undefined;
  for (const line of text.split("\n")) {
    const mark = /^[ >]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    yield [line, (fence ?? mark) !== undefined];
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
  }
}

/** Where the last finished block ends: at a blank line that is outside any code fence and not followed by indentation. */
function finishedLength(text: string): number {
  let finished = 0;
  let at = 0;
  let afterGap = false;
  for (const [line, isCode] of linesOf(text)) {
    if (afterGap && /^\S/.test(line)) finished = at;
    afterGap = line === "" && !isCode;
    at += line.length + 1;
  }
  return finished;
}

/** Renders Markdown as it arrives. Finished blocks are written once, and the unfinished one is redrawn below them. */
export class MarkdownStream {
  #pending = "";
  #liveLines = 0;
  #restsUntil = 0;

  constructor(private readonly terminal: NodeJS.WriteStream) {}

  #lines(markdown: string): string[] {
    return markdownLines(markdown, this.terminal.columns || 80);
  }

  #draw(finished: readonly string[], live: readonly string[]): void {
    const erase = this.#liveLines > 0 ? `\x1b[${this.#liveLines}A${ERASE_BELOW}` : "";
    // What has scrolled off the screen could not be erased.
    const visible = live.slice(2 - Math.max(3, this.terminal.rows || 24));
    this.terminal.write(erase + [...finished, ...visible].map((line) => `${line}\n`).join(""));
    this.#liveLines = visible.length;
  }

  write(text: string): void {
    this.#pending += text;
    const start = performance.now();
    if (this.#pending.length > EAGER_CHARS && start < this.#restsUntil) return;
    const cut = finishedLength(this.#pending);
    const finished = this.#lines(this.#pending.slice(0, cut));
    this.#pending = this.#pending.slice(cut);
    this.#draw(finished.length > 0 ? [...finished, ""] : [], this.#lines(this.#pending));
    const end = performance.now();
    this.#restsUntil = end + (end - start) * REST_FACTOR;
  }

  finish(): void {
    this.#draw(this.#lines(this.#pending), []);
    this.#pending = "";
  }

  discard(): void {
    this.#pending = "";
    this.finish();
  }
}
