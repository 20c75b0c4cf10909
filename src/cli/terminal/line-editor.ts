import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import { printable } from "../../base/text.ts";
import { ERASE_BELOW } from "./markdown-stream.ts";

const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
const LINE_UP = "\x1b[A";

/** The terminal as readline sees it. Keys echoed during a turn would land in the middle of the reply. */
class Echo extends Writable {
  constructor(private readonly isOn: () => boolean) {
    super();
    process.stdout.on("resize", () => this.emit("resize"));
  }

  get columns(): number {
    return process.stdout.columns;
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    if (this.isOn()) process.stdout.write(chunk);
    done();
  }
}

/** Messages from a terminal or a pipe. A paste is one message, and so are lines that end in a backslash. */
export class LineEditor {
  readonly interactive = process.stdin.isTTY === true && process.stdout.isTTY === true;
  readonly #readline: Interface;
  /** Readline adds to this very array. */
  readonly #history: string[] = [];
  readonly #typedAhead: string[] = [];
  #lines: string[] = [];
  #waiting: ((message: string | undefined) => void) | undefined;
  #pasting = false;
  #closed = false;

  /** `onInterrupt` is called on Ctrl-C, and returns false if there was nothing to interrupt. */
  constructor(completions: readonly string[], onInterrupt: () => boolean) {
    this.#readline = createInterface({
      input: process.stdin,
      output: this.interactive ? new Echo(() => this.#waiting !== undefined) : undefined,
      terminal: this.interactive,
      crlfDelay: Infinity,
      history: this.#history,
      historySize: 500,
      // A pasted tab completes to itself.
      completer: (line: string) =>
        this.#pasting
          ? [[`${line}\t`], line]
          : [completions.filter((word) => line !== "" && word.startsWith(line)), line],
    });
    this.#readline.on("line", (line) => this.#take(line));
    this.#readline.on("SIGINT", () => onInterrupt() || this.#cancel());
    this.#readline.on("close", () => {
      this.#closed = true;
      if (this.interactive) process.stdout.write(`${BRACKETED_PASTE.off}\n`);
      this.#deliver(undefined);
    });
    if (!this.interactive) return;
    process.stdout.write(BRACKETED_PASTE.on);
    // After Ctrl-Z and fg, readline has paused its input and the shell has turned the paste marks off.
    this.#readline.on("SIGCONT", () => {
      process.stdout.write(BRACKETED_PASTE.on);
      this.#readline.resume();
    });
    process.stdin.on("keypress", (_text: unknown, key: { name?: string } | undefined) => {
      if (key?.name === "paste-start" || key?.name === "paste-end") this.#pasting = key.name === "paste-start";
    });
  }

  #take(line: string): void {
    const continues = !this.#pasting && this.interactive && line.endsWith("\\");
    this.#lines.push(continues ? line.slice(0, -1) : line);
    if (this.#pasting || continues) this.#prompt("… ");
    else this.#deliver(this.#lines.splice(0).join("\n"));
  }

  /** Ctrl-C clears what has been typed, and quits if there is nothing. */
  #cancel(): void {
    if (this.#readline.line === "" && this.#lines.length === 0) return this.close();
    this.#lines = [];
    this.#readline.write(null, { ctrl: true, name: "e" });
    this.#readline.write(null, { ctrl: true, name: "u" });
    this.#prompt("> ");
  }

  #deliver(message: string | undefined): void {
    const waiting = this.#waiting;
    this.#waiting = undefined;
    if (waiting) waiting(message);
    else if (message !== undefined) this.#typedAhead.push(message);
  }

  #prompt(text: string): void {
    if (!this.interactive || this.#closed || !this.#waiting) return;
    this.#readline.setPrompt(text);
    // Readline redraws a wrapped line by going up to its first row, so it is given those rows.
    process.stdout.write("\n".repeat(this.#readline.getCursorPos().rows));
    this.#readline.prompt(true);
  }

  /** Replaces what Up recalls, newest first. */
  recall(history: readonly string[]): void {
    this.#history.splice(0, Infinity, ...history);
  }

  /** The next message, or nothing at the end of input. */
  async read(): Promise<string | undefined> {
    const typed = this.#typedAhead.shift();
    if (typed === undefined) return this.ask(this.#lines.length > 0 ? "… " : "> ");
    if (this.interactive) process.stdout.write(`> ${printable(typed).replaceAll("\n", "\n… ")}\n`);
    return typed;
  }

  /** Only what is entered after the question counts as its answer. */
  async ask(question: string): Promise<string | undefined> {
    if (this.#closed) return undefined;
    return new Promise((resolve) => {
      this.#waiting = resolve;
      this.#prompt(question);
    });
  }

  /** Prints above the prompt, keeping what has been typed. */
  above(show: () => void): void {
    if (this.interactive && this.#waiting)
      process.stdout.write(LINE_UP.repeat(this.#readline.getCursorPos().rows) + ERASE_BELOW);
    show();
    this.#prompt(this.#readline.getPrompt());
  }

  close(): void {
    this.#readline.close();
  }
}
