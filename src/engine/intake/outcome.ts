import { AthenaError, notFound } from "../../base/errors.ts";
import type { Output } from "../../store/entries.ts";
import type { RunRecord } from "../../store/runs.ts";
import type { Row } from "../../store/transcript.ts";
import type { Core } from "../core.ts";
import type { Listener } from "../delivery/events.ts";
import { PEER_LOST } from "../peers.ts";
import type { Receipt, Runner } from "../run/runner.ts";

/** How an input's run ended. */
export interface Outcome {
  run: RunRecord;
  /** Empty if the run was stopped. */
  reply: string;
  /** Notices, files and approval cards, in order. */
  outputs: Output[];
}

/** Throws if the run failed, and gives nothing while it is going. */
function outcomeOf({ store }: Core, runId: string, known: readonly Row[]): Outcome | undefined {
  const run = store.runs.record(runId);
  if (!run) throw notFound("no such session");
  if (run.status === "running") return undefined;
  const failure = run.status === "error" ? store.runs.failure(runId) : undefined;
  if (failure)
    throw new AthenaError(
      failure.kind === "model" || failure.kind === "refused" ? "model" : "internal",
      failure.message,
    );
  const { session_id, first_seq, last_seq } = run;
  const rows = known.at(-1)?.seq === last_seq ? known : store.transcript.range(session_id, first_seq, last_seq);
  const entries = rows.flatMap((row) => (row.runId === runId ? row.entry : []));
  const last = entries.findLast((entry) => entry.role !== "marker");
  return {
    run,
    reply: last?.role === "assistant" && run.status !== "stopped" ? last.content : "",
    outputs: entries.flatMap((entry) => (entry.role === "marker" && entry.type === "output" ? entry.output : [])),
  };
}

/** Null while the input waits, and undefined once its session is gone. */
export function runOf({ store }: Core, receipt: Receipt): string | null | undefined {
  return "runId" in receipt ? receipt.runId : store.inbox.runOf(receipt.sessionId, receipt.inputId);
}

/** Waits for an input's run, in whichever process it is, passing on that run's events. The run does not depend on being followed. */
export function follow(core: Core, runner: Runner, receipt: Receipt, listener?: Listener): Promise<Outcome> {
  const { promise, resolve, reject } = Promise.withResolvers<Outcome>();
  let runId: string | null | undefined = null;
  const check = (): void => {
    try {
      runId ??= runOf(core, receipt);
      if (runId === undefined) throw notFound("no such session");
      const outcome = runId !== null && outcomeOf(core, runId, runner.rowsOf(runId));
      if (outcome) resolve(outcome);
    } catch (error) {
      reject(error);
    }
  };
  const unwatch = core.events.watch(receipt.sessionId, (event) => {
    if (event.type === "ended" || (event.type === "started" && runId === null)) check();
    if (event.type === "stalled") reject(new AthenaError("storage", event.message));
    else if (runId !== null && event.runId === runId) listener?.(event);
  });
  // A process can die between its commit and its event.
  const unlisten = core.peers.on(PEER_LOST, check);
  check();
  return promise.finally(() => {
    unwatch();
    unlisten();
  });
}
