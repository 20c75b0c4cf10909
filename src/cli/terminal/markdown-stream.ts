import { printable } from "../../base/text.ts";

const ERASE_BELOW = "\r\x1b[J";

/** Where the last finished block ends: at a blank line that is outside any code fence and not followed by indentation. */
function finishedLength(text: string): number {
  let finished = 0;
  let fence: string | undefined;
  for (const { 0: match, 1: mark, index } of text.matchAll(/^ *(`{3,}|~{3,})|\n\n(?=\S)/gm)) {
    if (mark === undefined) finished = fence ? finished : index + match.length;
    else if (!fence) fence = mark;
    else if (mark.startsWith(fence)) fence = undefined;
  }
  return finished;
}

/** Renders Markdown as it arrives. Finished blocks are written once, and the unfinished one is redrawn below them. */
export class MarkdownStream {
  #pending = "";
  #liveLines = 0;

  constructor(private readonly terminal: NodeJS.WriteStream) {}

  #lines(markdown: string): string[] {
    if (markdown.trim() === "") return [];
    const columns = this.terminal.columns || 80;
    const rendered = Bun.markdown.ansi(printable(markdown), {
      columns,
      colors: Bun.enableANSIColors,
      hyperlinks: false,
    });
    return Bun.wrapAnsi(rendered.trimEnd(), columns, { hard: true, trim: false }).split("\n");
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
