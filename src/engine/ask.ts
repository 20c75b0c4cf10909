// From a run's transcript to the model's next reply.
import { ModelError } from "../model/errors.ts";
import type { Context } from "./context.ts";
import { type Answered, callModel } from "./model-call.ts";
import { isRefusal, type Repair, repairsFor } from "./repairs.ts";
import type { Turn } from "./turn.ts";

/** How often the features may shrink a request that the provider found too large. */
const OVERFLOW_ROUNDS = 3;

/** Lets each feature shape the context. True if any did. */
export async function prepareContext(turn: Turn, overflow?: ModelError): Promise<boolean> {
  let changed = false;
  for (const feature of turn.core.toolbox.installed) {
    if (!feature.beforeModelCall) continue;
    const { user, session, model, context, rows, signal, traceparent } = turn;
    const answer = feature.beforeModelCall({
      user,
      session,
      model,
      context,
      rows,
      overflow,
      signal,
      traceparent,
    });
    // While a feature takes its time, rows can be added or redacted.
    const markers = answer instanceof Promise ? await answer.finally(() => turn.refresh()) : answer;
    if (markers.length === 0) continue;
    await turn.commit(() => turn.append(...markers));
    turn.refresh();
    changed = true;
  }
  return changed;
}

function send(turn: Turn, context: Context): Promise<Answered> {
  const { core, user, session, ids, signal, traceparent } = turn;
  const { toolbox, events, store, config } = core;
  const fallbacks = config.ATHENA_FALLBACK_MODELS;
  return callModel(core, {
    user,
    purpose: "model",
    models: [turn.model, ...fallbacks.slice(fallbacks.indexOf(turn.model) + 1)],
    request: {
      system: (context.system ??= toolbox.systemPrompt(core.agent.preamble, user, session)),
      tools: toolbox
        .offered(user, session, context.steering)
        .map((tool) => JSON.stringify({ type: "function", function: tool.spec() })),
      history: context.history(ids.runId, (id) => store.blobs.read(id)),
      sessionId: session.id,
    },
    signal,
    traceparent,
    onText: (text) => events.emit({ type: "delta", ...ids, text }),
    onReset: () => events.emit({ type: "reset", ...ids }),
    onFailure: (record) => store.runs.addCall(ids.runId, record),
  });
}

/** Gives the refusal instead of throwing it. */
async function sendOrRefusal(turn: Turn, context: Context): Promise<Answered | ModelError> {
  try {
    return await send(turn, context);
  } catch (error) {
    if (error instanceof ModelError && isRefusal(error)) return error;
    throw error;
  }
}

/** Tries repairs until one works. When a repair uncovers a different fault, it stays, and that fault is repaired on top of it. */
async function sendRepaired(
  turn: Turn,
  refusal: ModelError,
  kept: readonly Repair[],
): Promise<Answered & { repairs: Repair[] }> {
  const { core, session, user } = turn;
  const contextWith = (repairs: readonly Repair[]): Context =>
    core.contexts.build(
      session,
      repairs.flatMap(({ markers }) => markers),
    );
  const offered = core.toolbox.offered(user, session, contextWith(kept).steering);
  for (const repair of repairsFor(refusal, turn, offered)) {
    if (kept.some((earlier) => Bun.deepEquals(earlier, repair))) continue;
    const repairs = [...kept, repair];
    const result = await sendOrRefusal(turn, contextWith(repairs));
    if (!(result instanceof ModelError)) return { ...result, repairs };
    if (result.fault !== refusal.fault || result.fault === "tool_schema") return sendRepaired(turn, result, repairs);
  }
  throw refusal;
}

/**
 * `repairs` are what it took to get the reply. They belong in the transcript before it.
 * There is no reply if a summary has just used up the budget.
 */
export async function askModel(turn: Turn): Promise<(Answered & { repairs: Repair[] }) | undefined> {
  for (let round = 0; ; round++) {
    if (turn.budgetRefusal) return undefined;
    const result = await sendOrRefusal(turn, turn.context);
    if (!(result instanceof ModelError)) return { ...result, repairs: [] };
    const shrunk = result.fault === "overflow" && round < OVERFLOW_ROUNDS && (await prepareContext(turn, result));
    if (!shrunk) return sendRepaired(turn, result, []);
  }
}
