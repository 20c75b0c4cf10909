import { printable } from "../../base/text.ts";
import { Literals, unmask } from "./literal.ts";

export const ERASE_BELOW = "\r\x1b[J";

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

const CODE_SPAN_IMAGE_OR_ADDRESS = /(`+).*?\1|!(?=\[[^\]]*\]\()|(?<!\S)https?:\/\/[^\s*`|\]]*[\w/]/g;

/** The renderer would drop an image's address, a footnote and a link's definition, and print a bare address twice. */
function asText(line: string): string {
  if (/^( {4}|\t|<)/.test(line)) return line;
  return line.replace(/^( *)(?=\[[^\]]+\]:)/, "$1\\").replace(CODE_SPAN_IMAGE_OR_ADDRESS, (match, ticks?: string) => {
    if (match === "!") return "";
    return ticks ? match : match.replace(/[:._@~]/g, "\\$&");
  });
}

/** Two spaces make a line's end a break, as it is in every chat. */
function forTerminal(markdown: string): string {
  const literals = new Literals();
  return Array.from(linesOf(markdown), ([line, isCode]) => {
    if (isCode) return line;
    return asText(literals.protect(line)) + (line === "" ? "" : "  ");
  }).join("\n");
}

/** Renders Markdown as it arrives. Finished blocks are written once, and the unfinished one is redrawn below them. */
export class MarkdownStream {
  #pending = "";
  #liveLines = 0;

  constructor(private readonly terminal: NodeJS.WriteStream) {}

  #lines(markdown: string): string[] {
    if (markdown.trim() === "") return [];
    const columns = this.terminal.columns || 80;
    const rendered = Bun.markdown.ansi(forTerminal(printable(markdown)), {
      columns,
      colors: Bun.enableANSIColors,
      hyperlinks: false,
    });
    return Bun.wrapAnsi(unmask(rendered).trimEnd(), columns, { hard: true, trim: false }).split("\n");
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
    const cut = finishedLength(this.#pending);
    const finished = this.#lines(this.#pending.slice(0, cut));
    this.#pending = this.#pending.slice(cut);
    this.#draw(finished.length > 0 ? [...finished, ""] : [], this.#lines(this.#pending));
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
