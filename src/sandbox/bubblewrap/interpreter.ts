// A bash or Python process that lasts from one evaluation to the next.
import { AthenaError } from "../../base/errors.ts";
import { type Evaluation, type Language, type Sink, WORKSPACE } from "../sandbox.ts";
import { quote } from "../scripts.ts";
import type { Init, Program } from "./init.ts";
import driver from "./interpreter.py" with { type: "text" };
import shellSetup from "./interpreter.sh" with { type: "text" };
import { drain, MarkerScanner } from "./output.ts";

/** Code that has not given way after this many interrupts, this far apart, is killed with its interpreter. */
const INTERRUPTS = 5;
const INTERRUPT_MS = 100;
/** What background jobs print between evaluations is kept up to this size, and opens the next output. */
const MAX_IDLE_BYTES = 4096;

/** Through `cat`, output is a true pipe, which a program can open again as /dev/stdout. */
const THROUGH_PIPE = "exec > >(trap '' INT; exec cat) 2>&1";

const DIALECTS: Record<Language, { start: string; opening: string; request(code: string, marker: string): string }> = {
  bash: {
    // An interactive shell survives errors that would end a script.
    start: `${THROUGH_PIPE}; PS1= PS2= exec bash --noprofile --norc --noediting +H +o history -i 2>/dev/null`,
    opening: `${shellSetup}\n`,
    // Sourced code runs as a script would, with no job notices. The empty line resets the parser after an unclosed quote.
    request: (code, marker) =>
      `{ trap - DEBUG; set +eT; } 2>/dev/null; builtin source /dev/fd/98 98<<<${quote(code)} </dev/null 99>&-\n\n` +
      `{ builtin printf '%s%03d' ${marker} $? >&99; } 2>/dev/null\n`,
  },
  python: {
    start: `${THROUGH_PIPE}; exec python3 -u -c ${quote(driver)}`,
    opening: "",
    request: (code, marker) => `${JSON.stringify([marker, code])}\n`,
  },
};

interface Running {
  program: Program;
  /** Resolves with its exit code once it has ended and its output has been read. */
  over: Promise<number>;
  ended?: boolean;
}

export class Interpreter {
  #running: Running | undefined;
  #receive: Sink | undefined;
  #idleOutput: Uint8Array = new Uint8Array();

  constructor(
    private readonly init: Init,
    private readonly language: Language,
  ) {}

  #keepForLater(chunk: Uint8Array): void {
    this.#idleOutput = Buffer.concat([this.#idleOutput, chunk]).subarray(-MAX_IDLE_BYTES);
  }

  async #start(): Promise<Running> {
    const { start, opening } = DIALECTS[this.language];
    const program = await this.init.launch(`cd ${WORKSPACE}; ${start}`);
    program.connection.write(opening);
    const read = drain(program, (chunk) => (this.#receive ? this.#receive(chunk) : this.#keepForLater(chunk)));
    const running: Running = { program, over: Promise.all([program.exited, read]).then(([{ exitCode }]) => exitCode) };
    // A failure is the whole sandbox's, which the next evaluation reports.
    running.over.then(
      () => (running.ended = true),
      () => {},
    );
    return running;
  }

  async evaluate(code: string, onOutput: Sink, signal: AbortSignal): Promise<Evaluation> {
    if (this.#running?.ended) {
      this.#running = undefined;
      throw new AthenaError("unavailable", `this did not run: ${this.language} had ended, and its state is lost.`);
    }
    if (!this.#running) {
      this.#running = await this.#start();
      // Once it has answered, its own helpers exist, and will not be mistaken for the code's.
      const warmUp = await this.#exchange(this.#running, "", onOutput, signal);
      if (warmUp.stateLost) return warmUp;
    }
    return this.#exchange(this.#running, code, onOutput, signal);
  }

  async #exchange({ program, over }: Running, code: string, onOutput: Sink, signal: AbortSignal): Promise<Evaluation> {
    const marker = `%${crypto.randomUUID()}`;
    const request = DIALECTS[this.language].request(code, marker);
    const { promise: finished, resolve: finish, reject } = Promise.withResolvers<Evaluation>();
    over.then((exitCode) => finish({ exitCode, stateLost: true }), reject);
    const processes = await this.init.processes;
    if (this.#idleOutput.length > 0) await onOutput(this.#idleOutput);
    this.#idleOutput = new Uint8Array();
    if (signal.aborted) return { exitCode: undefined, stateLost: false };

    const scanner = new MarkerScanner(marker);
    this.#receive = async (chunk) => {
      const { output, exitCode, rest } = scanner.push(chunk);
      if (output.length > 0) await onOutput(output);
      if (!rest) return;
      this.#receive = undefined;
      this.#keepForLater(rest);
      finish({ exitCode, stateLost: false });
    };
    // Earlier background jobs are no part of this evaluation, and are left running.
    const earlier = processes.pids();
    const doomed = new Set<number>();
    let insisting: Timer | undefined;
    // It is repeated, since a program that was just starting misses it.
    const interrupt = (attempt = 0): void => {
      for (const pid of processes.descendants(program.pid, earlier)) doomed.add(pid);
      if (attempt === INTERRUPTS) return void this.init.kill(program);
      this.init.signal("INT", [...doomed]);
      insisting = setTimeout(interrupt, INTERRUPT_MS, attempt + 1);
    };
    const onAbort = (): void => {
      // Bash forgets a SIGINT that its program caught, so the interpreter gets a signal of its own.
      this.init.signal("USR1", [program.pid]);
      interrupt();
    };
    signal.addEventListener("abort", onAbort);
    program.connection.write(request);
    try {
      const { exitCode, stateLost } = await finished;
      if (stateLost) this.#running = undefined;
      if (!insisting) return { exitCode, stateLost };
      this.init.signal("KILL", [...doomed, ...processes.descendants(program.pid, earlier)]);
      return { exitCode: undefined, stateLost };
    } finally {
      this.#receive = undefined;
      clearTimeout(insisting);
      signal.removeEventListener("abort", onAbort);
    }
  }
}
