// The three ways in which execd runs things: a command, a run in a bash session, and code in a Python context.
import { SECOND } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import type { Evaluation, Sink } from "../sandbox.ts";
import type { Api } from "./api.ts";
import { type Event, eventsOf, exitCodeOf, lineMender } from "./events.ts";

/** How long an interrupted run has to end before it is abandoned. */
const GRACE_MS = 4 * SECOND;

/** A run's events. Aborting interrupts the run, which a closed connection would not. */
async function* run(execd: Api, path: string, body: object, signal: AbortSignal | undefined): AsyncGenerator<Event> {
  const connection = new AbortController();
  let id: string | undefined;
  let grace: Timer | undefined;
  const interrupt = (): void => {
    grace ??= setTimeout(() => connection.abort(), GRACE_MS);
    // It fails if the run has just ended by itself.
    if (id) execd.send(`DELETE ${path === "/code" ? path : "/command"}?id=${encodeURIComponent(id)}`).catch(() => {});
  };
  signal?.throwIfAborted();
  signal?.addEventListener("abort", interrupt);
  try {
    const response = await execd.send(`POST ${path}`, body, { signal: connection.signal });
    for await (const event of response.body ? eventsOf(response.body) : []) {
      if (event.type === "init") id = event.text;
      if (event.type === "init" && signal?.aborted) interrupt();
      yield event;
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
  } finally {
    signal?.removeEventListener("abort", interrupt);
    clearTimeout(grace);
    connection.abort();
  }
}

function unknownOutcome(): AthenaError {
  return new AthenaError(
    "unavailable",
    "OpenSandbox's answer broke off, so the outcome is unknown. Check before you repeat it.",
  );
}

/** Gives the exit code, or undefined if it was interrupted. */
export async function runShell(
  execd: Api,
  path: string,
  body: object,
  sinks: { stdout: Sink; stderr: Sink },
  signal: AbortSignal | undefined,
): Promise<number | undefined> {
  const mend = lineMender();
  for await (const event of run(execd, path, body, signal)) {
    if (event.type === "stdout" || event.type === "stderr") await sinks[event.type](Buffer.from(mend(event.text)));
    // An old execd is slow to close the stream after its last event.
    else if (signal?.aborted && (event.error || event.type === "execution_complete")) break;
    else if (!signal?.aborted && exitCodeOf(event) !== undefined) return exitCodeOf(event);
  }
  if (signal?.aborted) return undefined;
  throw unknownOutcome();
}

/** Reads to the end of the stream, since output can follow `execution_complete`. */
export async function runPython(
  execd: Api,
  context: string,
  code: string,
  onOutput: Sink,
  signal: AbortSignal,
): Promise<Evaluation> {
  let exitCode: number | undefined;
  let kernelDied = false;
  const request = { context: { id: context, language: "python" }, code };
  for await (const { type, text, results, error } of run(execd, "/code", request, signal)) {
    if (type === "stdout" || type === "stderr") await onOutput(Buffer.from(text));
    else if (results?.text) await onOutput(Buffer.from(`${results.text}\n`));
    else if (type === "execution_complete") exitCode ??= 0;
    else if (error) {
      await onOutput(
        Buffer.from(`${Bun.stripANSI(error.traceback.join("\n")) || `${error.ename}: ${error.evalue}`}\n`),
      );
      exitCode = 1;
      kernelDied = error.ename === "KernelDied" || error.ename === "KernelConnectionLost";
    }
  }
  if (exitCode === undefined && !signal.aborted) throw unknownOutcome();
  return { exitCode: signal.aborted ? undefined : exitCode, stateLost: kernelDied || exitCode === undefined };
}
