// A running bubblewrap sandbox. Even files are reached through a process inside, so a link can lead nowhere on the host.

import { unlessAborted } from "../../base/clock.ts";
import type { Evaluation, ExecOptions, Exit, FilePart, Language, Sandbox, Sink } from "../sandbox.ts";
import { absolute, bash, execScript, noSuchFile } from "../scripts.ts";
import type { Init } from "./init.ts";
import { Interpreter } from "./interpreter.ts";
import { drain } from "./output.ts";
import type { SandboxProxy } from "./proxy.ts";

/** The size comes first on stdout, since stderr is a file, which a sandbox over a full workspace cannot write. */
const SIZE_DIGITS = 20;
const READ = `[[ -f $1 && -r $1 ]] && stat -L --printf %0${SIZE_DIGITS}s -- "$1" &&
  exec dd if="$1" iflag=skip_bytes,count_bytes skip="$2" count="$3" bs=1M status=none`;
/** A file of /proc can block its reader for ever. */
const READ_TIMEOUT_MS = 20_000;

export class Box implements Sandbox {
  readonly #interpreters = new Map<Language, Interpreter>();

  constructor(
    private readonly init: Init,
    private readonly proxy: SandboxProxy,
    private readonly cleared: Promise<void>,
  ) {}

  get ended(): string | undefined {
    return this.init.ended;
  }

  async exec(argv: readonly string[], options: ExecOptions = {}): Promise<Exit> {
    const { stdin = "", onStdout = () => {}, signal } = options;
    signal?.throwIfAborted();
    const program = await this.init.launch(execScript(argv, options));
    const finished = Promise.all([program.exited, drain(program, onStdout)]);
    program.connection.end(stdin);
    try {
      const [exit] = await (signal ? unlessAborted(finished, signal) : finished);
      return exit;
    } catch (error) {
      await this.init.kill(program);
      program.connection.destroy();
      throw error;
    }
  }

  evaluate(language: Language, code: string, onOutput: Sink, signal: AbortSignal): Promise<Evaluation> {
    const interpreter = this.#interpreters.getOrInsertComputed(language, () => new Interpreter(this.init, language));
    return interpreter.evaluate(code, onOutput, signal);
  }

  async readFile(path: string, maxBytes: number, offset = 0): Promise<FilePart> {
    const chunks: Uint8Array[] = [];
    let received = 0;
    const { exitCode } = await this.exec(bash(READ, absolute(path), String(offset), String(maxBytes)), {
      signal: AbortSignal.timeout(READ_TIMEOUT_MS),
      onStdout(chunk) {
        received += chunk.length;
        if (received <= SIZE_DIGITS + maxBytes) chunks.push(chunk);
      },
    });
    if (exitCode !== 0) throw noSuchFile(path);
    const all = Buffer.concat(chunks);
    return { bytes: all.subarray(SIZE_DIGITS), size: Number(all.toString("ascii", 0, SIZE_DIGITS)) };
  }

  disconnect(): void {
    this.proxy.cutRefused();
  }

  stop(): Promise<void> {
    this.init.stop("it was no longer needed");
    return this.cleared;
  }
}
