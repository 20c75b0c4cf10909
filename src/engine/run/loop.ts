// The agent loop. Each pass reads the transcript and commits one step, so resuming after a crash is just running it again.

import { messageOf } from "../../base/errors.ts";
import { ModelError } from "../../model/errors.ts";
import type { Reply } from "../../model/provider.ts";
import type { Tx } from "../../store/db.ts";
import type { ToolCall } from "../../store/entries.ts";
import type { Failure } from "../../store/runs.ts";
import { askModel, prepareContext, RefusedContent } from "../asking/ask.ts";
import { charge } from "../asking/model-call.ts";
import { OverBudget } from "../budget.ts";
import { note } from "../context/outline.ts";
import type { Ending } from "../hooks.ts";
import { runNextCalls } from "../tools/gate.ts";
import { endRunSpan, startRunSpan } from "../tracing/spans.ts";
import { endRun, endWithReport, newCallId, pauseRun, steeringInput, takeSteering } from "./lifecycle.ts";
import { isRepeatingCall, limitReached } from "./limits.ts";
import { actionsTaken, awaitsConsent, openCalls, results, retryHint } from "./progress.ts";
import { Superseded, type Turn } from "./turn.ts";

/** Takes one step. False once the run has ended. */
async function step(turn: Turn): Promise<boolean> {
  const { core, run } = turn;
  turn.refresh();
  const calls = openCalls(turn.rows);
  if (calls.length > 0) {
    await runNextCalls(turn, calls);
    return true;
  }
  if (awaitsConsent(turn.rows)) {
    await turn.commit((tx) => pauseRun(tx, core, turn.session, run));
    return false;
  }
  const concluded = core.hooks.reduce<Ending | undefined>(
    (ending, hook) => ending ?? hook.concludes?.(turn.session, turn.rows),
    undefined,
  );
  if (concluded) {
    await turn.commit((tx) => endRun(tx, core, run, concluded));
    return false;
  }
  if (steeringInput(core, run)) {
    await turn.commit((tx) => takeSteering(tx, core, turn.session, run));
    return true;
  }
  const limit = limitReached(turn);
  if (limit) {
    await turn.commit((tx) => endWithReport(tx, core, run, "limit", limit));
    return false;
  }
  if (isRepeatingCall(turn.rows)) {
    const content = "You made the same call twice and got the same result. Do not make it again. Answer the user now.";
    await turn.commit((tx) => turn.append(tx, note("repeat", content)));
    return true;
  }
  await prepareContext(turn);
  return modelStep(turn);
}

async function modelStep(turn: Turn): Promise<boolean> {
  const { core, run, user } = turn;
  using answered = await askModel(turn);
  const { reply, record, repairs } = answered;
  const calls = withUniqueIds(turn, reply.calls);
  const pay = (tx: Tx): void => {
    charge(tx, core, user, "model", record.model, reply.usage);
    core.store.runs.addCall(run.id, record);
  };
  let goesOn = true;
  try {
    await turn.commit((tx) => {
      pay(tx);
      turn.append(tx, ...repairs.flatMap(({ markers }) => markers));
      const notices = [
        ...repairs.map(({ notice }) => notice),
        record.model !== turn.model && `${turn.model} did not answer, so ${record.model} took over for this turn.`,
        core.budget.takeWarning(tx, user),
      ];
      for (const text of notices) if (text) turn.show(tx, { kind: "notice", text });
      goesOn = saveReply(tx, turn, { ...reply, calls });
    });
  } catch (error) {
    // A reply that came too late to be saved was still paid for.
    await core.store.db.commit(pay);
    throw error;
  }
  turn.model = record.model;
  turn.modelCalls++;
  return goesOn;
}

/** A provider's own ids are kept where they can be, since reasoning signatures refer to them. */
function withUniqueIds(turn: Turn, calls: readonly ToolCall[]): ToolCall[] {
  if (calls.length === 0) return [];
  const { callIds } = turn.context;
  return calls.map((call, index) => {
    const usable =
      /^[\w.:-]{1,128}$/.test(call.id) &&
      !callIds.has(call.id) &&
      calls.findIndex(({ id }) => id === call.id) === index;
    return usable ? call : { ...call, id: newCallId(turn.core.clock.newId()) };
  });
}

/** False if the reply ends the run. */
function saveReply(tx: Tx, turn: Turn, { text, calls, reasoning, usage, finishReason }: Reply): boolean {
  const { core, run } = turn;
  if (calls.length === 0 && text.trim() === "") return handleBlank(tx, turn);
  turn.append(tx, {
    role: "assistant",
    content: text,
    calls: calls.length > 0 ? calls : undefined,
    reasoning,
    tokens: usage.input_tokens + usage.output_tokens,
  });
  if (calls.length > 0) return true;
  if (finishReason === "length")
    turn.show(tx, { kind: "notice", text: "This reply was cut off at the model's output limit." });
  endRun(tx, core, run, { status: "ok", reply: text });
  return false;
}

/** A blank reply is never stored, since providers refuse one in a history. The model is asked once more. */
function handleBlank(tx: Tx, turn: Turn): boolean {
  const last = turn.rows.findLast(({ entry }) => entry.role !== "marker" || entry.type === "note")?.entry;
  if (last?.role === "marker" && last.type === "note" && last.topic === "blank") {
    endWithReport(tx, turn.core, turn.run, "ok", `The model gave no answer. ${actionsTaken(turn.rows)}`);
    return false;
  }
  turn.append(tx, note("blank", "Your reply was empty. Answer the user now."));
  return true;
}

function failureOf({ core, run, session, rows, traceparent }: Turn, error: unknown): Failure {
  if (error instanceof RefusedContent) {
    core.log.info("a turn failed", { run: run.id, fault: "refused", traceparent });
    const effects = results(rows).length > 0 ? ` ${actionsTaken(rows)}` : "";
    return { kind: "refused", message: `${error.message}. This turn is left out of the conversation.${effects}` };
  }
  if (!(error instanceof ModelError)) {
    const details = error instanceof Error ? error.stack : messageOf(error);
    core.log.error(`a turn crashed: ${details}`, { run: run.id, traceparent });
    const message = `The turn failed on a fault in Athena; its log has the details.${retryHint(session)}`;
    return { kind: "internal", message };
  }
  core.log.info("a turn failed", { run: run.id, fault: error.fault, traceparent });
  return { kind: "model", message: `${error.message}.${retryHint(session)}` };
}

function endEarly(turn: Turn, error: unknown): Promise<void> {
  const { core, run, rows, session } = turn;
  if (error instanceof OverBudget) {
    const report = `I had to stop. ${error.message} ${actionsTaken(rows)}${retryHint(session)}`;
    return turn.commit((tx) => endWithReport(tx, core, run, "limit", report));
  }
  const failure = failureOf(turn, error);
  return turn.commit((tx) => endRun(tx, core, run, { status: "error", failure }));
}

/** Drives a run to its end, or until it is taken away. */
export async function driveRun(turn: Turn): Promise<void> {
  const span = startRunSpan(turn);
  turn.traceparent = span?.traceparent;
  try {
    while (await step(turn));
    turn.core.contexts.settle(turn.session, turn.rows);
  } catch (error) {
    if (error instanceof Superseded || turn.signal.aborted) return;
    await endEarly(turn, error);
  } finally {
    endRunSpan(span, turn);
  }
}
