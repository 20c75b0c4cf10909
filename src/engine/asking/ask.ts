// From a run's transcript to the model's next reply.
import { AthenaError } from "../../base/errors.ts";
import { ModelError } from "../../model/errors.ts";
import type { Context } from "../context/context.ts";
import type { Turn } from "../run/turn.ts";
import { type Answered, callModel, charge, type ModelCall } from "./model-call.ts";
import { isRefusal, type Repair, repairsFor } from "./repairs.ts";

/** How often the features may shrink a request that the provider found too large. */
const OVERFLOW_ROUNDS = 3;
/** A request of this size fits every model's window, so its size is never the cause of a refusal. */
const SURELY_FITS_TOKENS = 2000;

/** There is evidence that the provider will never take this turn, because of what is in it. */
export class RefusedContent extends AthenaError {
  constructor({ message }: ModelError) {
    super("model", message);
  }
}

/** Lets each feature shape the context. True if any did. */
export async function prepareContext(turn: Turn, overflow?: ModelError): Promise<boolean> {
  if (turn.session.kind === "plain") return false;
  let changed = false;
  for (const hook of turn.core.hooks) {
    if (!hook.beforeModelCall) continue;
    const { core, ids, user, session, model, context, rows, signal, traceparent } = turn;
    const progress = (text: string): void => core.events.emit({ type: "progress", ...ids, text });
    const next = { user, session, runId: ids.runId, model, context, rows, overflow, signal, traceparent, progress };
    const answer = hook.beforeModelCall(next);
    // While a feature takes its time, rows can be added or redacted.
    const markers = answer instanceof Promise ? await answer.finally(() => turn.refresh()) : answer;
    if (markers.length === 0) continue;
    await turn.commit((tx) => turn.append(tx, ...markers));
    turn.refresh();
    changed = true;
  }
  return changed;
}

function callOf(turn: Turn, context: Context): ModelCall {
  const { core, user, session, ids, signal, traceparent } = turn;
  const { contexts, events, store, config } = core;
  const fallbacks = config.ATHENA_FALLBACK_MODELS;
  return {
    user,
    purpose: "model",
    models: [turn.model, ...fallbacks.slice(fallbacks.indexOf(turn.model) + 1)],
    ...contexts.prefix(session, context),
    messages: context.messages(ids.runId, (id) => store.blobs.read(id)),
    sessionId: session.id,
    effort: session.effort ?? config.ATHENA_REASONING,
    signal,
    traceparent,
    onText: (text) => events.emit({ type: "delta", ...ids, text }),
    onReset: () => events.emit({ type: "reset", ...ids }),
    onFailure: (record) => store.runs.addCall(ids.runId, record),
  };
}

/** Gives the refusal instead of throwing it. */
function send({ core }: Turn, call: ModelCall): Promise<Answered | ModelError> {
  return callModel(core, call).catch((error: unknown) => {
    if (error instanceof ModelError && isRefusal(error)) return error;
    throw error;
  });
}

/** `repairs` are what it took to get the reply. They belong in the transcript before it. */
type Repaired = Answered & { repairs: Repair[] };

/** Tries repairs until one works. When a repair uncovers a different fault, it stays, and that fault is repaired on top of it. */
async function sendRepaired(turn: Turn, refusal: ModelError, kept: readonly Repair[]): Promise<Repaired | ModelError> {
  const { core, session, user } = turn;
  const contextWith = (repairs: readonly Repair[]): Context =>
    core.contexts.build(
      session,
      repairs.flatMap(({ markers }) => markers),
    );
  const offered = core.toolbox.offered(user, session, contextWith(kept).outline);
  for (const repair of repairsFor(refusal, turn, offered)) {
    if (kept.some((earlier) => Bun.deepEquals(earlier, repair))) continue;
    const repairs = [...kept, repair];
    const result = await send(turn, callOf(turn, contextWith(repairs)));
    if (!(result instanceof ModelError)) return { ...result, repairs };
    if (result.fault !== refusal.fault || result.fault === "tool_schema") return sendRepaired(turn, result, repairs);
  }
  return refusal;
}

/** Whether the provider answers the same request without the conversation, and without other programs' tools. */
async function answersWithoutConversation(turn: Turn): Promise<boolean> {
  const { core, user, session, context, run } = turn;
  const own = core.toolbox.offered(user, session, context.outline).filter(({ foreignSchema }) => !foreignSchema);
  const result = await send(turn, {
    ...callOf(turn, context),
    messages: [{ role: "user", text: "Reply with the one word OK." }],
    tools: own.map((tool) => tool.spec()),
    onText: undefined,
  });
  if (result instanceof ModelError) return false;
  using probe = result;
  await core.store.db.commit((tx) => {
    charge(tx, core, user, "model", probe.record.model, probe.reply.usage);
    core.store.runs.addCall(run.id, { purpose: "probe", ...probe.record });
  });
  return true;
}

/**
 * A refusal in unknown words may be about the account, the size or the content. A bare request rules out the first,
 * and a smaller one the second. Only then is the turn's content blamed.
 */
export async function askModel(turn: Turn): Promise<Repaired> {
  const knownToFit = Math.max(SURELY_FITS_TOKENS, turn.context.acceptedTokens);
  let isConversationAtFault = false;
  for (let round = 0; ; ) {
    const result = await send(turn, callOf(turn, turn.context));
    if (!(result instanceof ModelError)) return { ...result, repairs: [] };
    if (result.fault === "unexplained" && !isConversationAtFault) {
      isConversationAtFault = await answersWithoutConversation(turn);
      if (isConversationAtFault) continue;
      throw result;
    }
    const mayBeTooLarge =
      result.fault === "overflow" || (result.fault === "unexplained" && turn.context.size.tokens > knownToFit);
    if (mayBeTooLarge && round++ < OVERFLOW_ROUNDS && (await prepareContext(turn, result))) continue;
    const repaired = await sendRepaired(turn, result, []);
    if (!(repaired instanceof ModelError)) return repaired;
    isConversationAtFault ||=
      ["refused", "overflow"].includes(repaired.fault) || (await answersWithoutConversation(turn));
    throw isConversationAtFault ? new RefusedContent(repaired) : repaired;
  }
}
