// A server that is a child process. The SDK's own transport passes on more of the environment, and ends only the first
// process, which leaves the real server behind an `npx` running.

import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type JSONRPCMessage, JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import { pause, SECOND } from "../../base/clock.ts";
import { invalid, messageOf, systemCode } from "../../base/errors.ts";
import { linesOf } from "../../base/lines.ts";
import { tryJson } from "../../base/parse.ts";
import type { Variables } from "../../config.ts";
import type { Program } from "./entry.ts";

const MAX_LINE_LENGTH = 32 * 1024 * 1024;
/** How long a server gets after its input closes, and again after SIGTERM. */
const GRACE_MS = SECOND;
const LAST_LINES = 5;

async function eachLine(stream: ReadableStream<Uint8Array>, onLine: (line: string) => void): Promise<void> {
  const tooLong = (): Error => invalid("it sent a message of over 32 MiB");
  for await (const line of linesOf(stream, MAX_LINE_LENGTH, tooLong)) onLine(line);
}

export class ProgramTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server is gone, once it is. */
  ending: string | undefined;
  /** The end of what it printed. */
  readonly lastLines: string[] = [];
  readonly #exited = new AbortController();
  #child: Bun.Subprocess<"pipe", "pipe", "pipe"> | undefined;
  #watching: Promise<void> | undefined;

  constructor(
    private readonly program: Program,
    private readonly inherited: Variables,
    private readonly onStderr: (line: string) => void,
  ) {}

  async start(): Promise<void> {
    const { command, args, cwd } = this.program;
    const env = { ...this.inherited, ...this.program.env };
    try {
      // Detached, it leads a process group of its own.
      this.#child = Bun.spawn([command, ...args], { env, cwd, detached: true, stdio: ["pipe", "pipe", "pipe"] });
    } catch (error) {
      if (systemCode(error) !== "ENOENT") throw error;
      const hint = command.includes(" ") ? "; its arguments belong in args" : "";
      throw invalid(`the program ${command}${cwd ? ` or the folder ${cwd}` : ""} was not found${hint}`);
    }
    this.#watching = this.#watch(this.#child);
  }

  async #watch(child: Bun.Subprocess<"pipe", "pipe", "pipe">): Promise<void> {
    const kill = (): void => this.#signal("SIGKILL");
    const drained = new AbortController();
    process.on("exit", kill);
    Promise.all([
      eachLine(child.stdout, (line) => this.#receive(line)),
      eachLine(child.stderr, (line) => this.#note(line)),
    ]).then(
      () => drained.abort(),
      (error: unknown) => {
        this.ending = messageOf(error);
        kill();
      },
    );
    await child.exited;
    kill();
    process.off("exit", kill);
    this.#exited.abort();
    // Its last reply, or its reason for failing, may still be in a pipe.
    await pause(GRACE_MS / 4, drained.signal);
    this.ending ??= child.signalCode
      ? `it was ended by ${child.signalCode}`
      : `it exited with status ${child.exitCode}`;
    this.onclose?.();
  }

  /** Servers print banners and logs between their messages. */
  #receive(line: string): void {
    const message = JSONRPCMessageSchema.safeParse(tryJson(line));
    if (message.success) this.onmessage?.(message.data);
    else this.#note(line);
  }

  #note(line: string): void {
    if (/^\s*$|^\s+at /.test(line)) return;
    if (this.lastLines.push(line) > LAST_LINES) this.lastLines.shift();
    this.onStderr(line);
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child && !this.#exited.signal.aborted) process.kill(-this.#child.pid, signal);
    } catch {
      // Nothing of the group is left.
    }
  }

  /** A write fails only when the server has gone, which closing reports with its reason. */
  async send(message: JSONRPCMessage): Promise<void> {
    await Promise.try(async () => {
      await this.#child?.stdin.write(`${JSON.stringify(message)}\n`);
      await this.#child?.stdin.flush();
    }).catch(() => this.close());
  }

  async close(): Promise<void> {
    if (!this.#child) return this.onclose?.();
    Promise.try(() => this.#child?.stdin.end()).catch(() => undefined);
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      await pause(GRACE_MS, this.#exited.signal);
      this.#signal(signal);
    }
    await this.#watching;
  }
}
