// One model call with its retries, fallbacks and accounting. Every call that Athena makes goes through here.

import { AthenaError, messageOf } from "../../base/errors.ts";
import { FRONTIER_PRICE, NO_USAGE, type Usage } from "../../base/usage.ts";
import { ModelError } from "../../model/errors.ts";
import type { CallOptions, Message, Reply, ToolSpec } from "../../model/provider.ts";
import { withRetries } from "../../model/retry.ts";
import type { Tx } from "../../store/db.ts";
import type { CallRecord } from "../../store/runs.ts";
import { OWNER, type User } from "../../store/users.ts";
import type { Core } from "../core.ts";
import { post } from "../delivery/outputs.ts";
import { endModelSpan, failModelSpan, startModelSpan } from "../tracing/spans.ts";

export interface ModelCall extends Pick<CallOptions, "system" | "sessionId" | "answerTokens" | "effort" | "signal"> {
  user: User;
  /** The ledger's name for the expense. */
  purpose: string;
  /** Tried in order. */
  models: readonly string[];
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  traceparent: string | undefined;
  onText?(text: string): void;
  /** A try failed after some of its text was reported. */
  onReset?(): void;
  /** Records a failed try, in the commit that charges it. */
  onFailure(record: CallRecord): void;
}

/** It holds its user's place until it is disposed of. Charge it before that, so that the next call in line sees its cost. */
export interface Answered extends Disposable {
  reply: Reply;
  record: CallRecord;
}

/** Once for each model, since a guess that is too high uses up the budget early. */
function warnOfGuessedPrice(tx: Tx, core: Core, model: string): void {
  const { settings, sessions } = core.store;
  const setting = `guessed_price ${model}`;
  if (settings.get(setting)) return;
  settings.set(setting, "told");
  const { input, output } = FRONTIER_PRICE;
  const text = `The price of ${model} is unknown, so it counts against the budget as a frontier model would: $${input} for a million tokens in and $${output} out. Set ATHENA_MODEL_PRICE=IN,OUT to its real price, or to 0,0 if it is free.`;
  post(tx, core, sessions.current(OWNER), { text });
}

export function charge(tx: Tx, core: Core, user: User, kind: string, model: string, usage: Usage): void {
  const { input_tokens, output_tokens, cost_usd: costUsd, estimate } = usage;
  core.budget.charge(tx, user, {
    kind,
    model,
    tokens: input_tokens + output_tokens,
    costUsd,
    estimatedUsd: estimate?.usd,
  });
  if (estimate?.from === "guess") warnOfGuessedPrice(tx, core, model);
}

/**
 * Waits for one of the user's places, and throws `OverBudget` in place of any try that the budget does not allow.
 * The caller charges the answer, in the commit that saves it.
 */
export async function callModel(core: Core, call: ModelCall): Promise<Answered> {
  const place = await core.places.model.take(call.user, call.signal);
  try {
    return { ...(await tryModels(core, call)), ...place };
  } catch (error) {
    place[Symbol.dispose]();
    throw error;
  }
}

/** A failed try that may have been billed is charged here. Only the owner gets the provider's own words. */
function tryModels(core: Core, call: ModelCall): Promise<Pick<Answered, "reply" | "record">> {
  const { provider, clock, config, log, store } = core;
  const { user, signal, messages, tools, system, sessionId, answerTokens, effort } = call;
  return withRetries(call.models, signal, async (model) => {
    core.budget.check(user);
    const span = startModelSpan(core, model, call);
    const started_at = clock.now();
    const start = performance.now();
    const elapsed = (): number => Math.round(performance.now() - start);
    let first_token_ms: number | undefined;
    let spoke = false;
    const onData = (): void => void (first_token_ms ??= elapsed());
    const onText = (text: string): void => {
      spoke = true;
      call.onText?.(text);
    };
    try {
      const options = { model, system, sessionId, answerTokens, effort, signal, onData, onText };
      const reply = await provider.call(messages, tools, { ...options, user: store.settings.pseudonym(user.id) });
      const { finishReason: finish_reason, usage, raw } = reply;
      const record = { model, finish_reason, response_id: raw.id, usage, started_at, ms: elapsed(), first_token_ms };
      endModelSpan(core, span, reply, first_token_ms);
      return { reply, record: config.RUNS_STORE_RAW ? { ...record, raw } : record };
    } catch (error) {
      const { fault = "internal", advice = "A fault in Athena", usage } = error instanceof ModelError ? error : {};
      failModelSpan(core, span, signal.aborted ? "stopped" : fault, error);
      if (spoke && !signal.aborted) call.onReset?.();
      if (!signal.aborted) log.info("a model call failed", { model, fault, traceparent: span?.traceparent });
      const failure = signal.aborted ? "Cut off" : advice;
      const record = { model, finish_reason: "error", failure, started_at, ms: elapsed(), first_token_ms };
      await store.db
        .commit((tx) => {
          if (usage) charge(tx, core, user, call.purpose, model, usage);
          call.onFailure({ ...record, usage: usage ?? NO_USAGE });
        })
        .catch((cause: unknown) => log.error(messageOf(cause)));
      if (error instanceof ModelError && !user.isOwner) error.message = advice;
      throw error;
    }
  });
}

/** A call outside the loop: one prompt, no tools. */
export interface Aside extends Pick<ModelCall, "user" | "purpose" | "signal" | "traceparent"> {
  sessionId: string;
  model: string;
  system: string;
  prompt: string;
  answerTokens: number;
  /** Says what is wrong with an answer, if anything. A rejected answer is still paid for. */
  reject?(reply: Reply): string | undefined;
}

/** Recorded as a run of its own, failed or not, so that `usage` shows what it cost. */
export async function callAside(core: Core, aside: Aside): Promise<string> {
  const { store, clock, config } = core;
  const { user, purpose, sessionId, model } = aside;
  const startedAt = clock.now();
  const tries: CallRecord[] = [];
  const addRun = (error: string | null): void => {
    const id = store.runs.addAside(sessionId, purpose, model, startedAt, error);
    for (const record of tries) store.runs.addCall(id, { purpose, ...record });
  };
  using answered = await callModel(core, {
    ...aside,
    models: [model],
    messages: [{ role: "user", text: aside.prompt.toWellFormed() }],
    tools: [],
    effort: config.ATHENA_REASONING === "off" ? "off" : config.ATHENA_REASONING && "low",
    onFailure: (record) => tries.push(record),
  }).catch(async (error: unknown) => {
    if (tries.length > 0) await store.db.commit(() => addRun(messageOf(error)));
    throw error;
  });
  const { reply, record } = answered;
  const rejection = aside.reject?.(reply);
  tries.push(record);
  await store.db.commit((tx) => {
    addRun(rejection ?? null);
    charge(tx, core, user, purpose, model, reply.usage);
  });
  if (rejection) throw new AthenaError("model", rejection);
  return reply.text;
}
