import { createInterface, type Interface } from "node:readline";

const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
const CLEAR_LINE = "\r\x1b[K";

interface Options {
  history: string[];
  completions: readonly string[];
  /** Ctrl-C. Returns false if there was nothing to interrupt. */
  onInterrupt(): boolean;
}

/** Messages from a terminal or a pipe. A paste is one message, and so are lines that end in a backslash. */
export class LineEditor {
  readonly interactive = process.stdin.isTTY === true && process.stdout.isTTY === true;
  readonly #readline: Interface;
  readonly #typedAhead: string[] = [];
  #lines: string[] = [];
  #waiting: ((message: string | undefined) => void) | undefined;
  #pasting = false;
  #closed = false;

  constructor({ history, completions, onInterrupt }: Options) {
    this.#readline = createInterface({
      input: process.stdin,
      output: this.interactive ? process.stdout : undefined,
      terminal: this.interactive,
      crlfDelay: Infinity,
      history,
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
    if (!this.interactive || this.#closed) return;
    this.#readline.setPrompt(text);
    this.#readline.prompt(true);
  }

  /** The next message, or nothing at the end of input. */
  async read(): Promise<string | undefined> {
    return this.#typedAhead.shift() ?? this.ask("> ");
  }

  /** Only what is entered after the question counts as its answer. */
  async ask(question: string): Promise<string | undefined> {
    if (this.#closed) return undefined;
    this.#prompt(question);
    return new Promise((resolve) => {
      this.#waiting = resolve;
    });
  }

  /** Prints above the prompt, keeping what has been typed. */
  above(show: () => void): void {
    const prompting = this.interactive && this.#waiting !== undefined;
    if (prompting) process.stdout.write(CLEAR_LINE);
    show();
    if (prompting) this.#readline.prompt(true);
  }

  close(): void {
    this.#readline.close();
  }
}
