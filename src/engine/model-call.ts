// One model call with its retries, fallbacks and accounting. Every call that Athena makes goes through here.
import { AthenaError, messageOf } from "../base/errors.ts";
import { NO_USAGE, type Usage } from "../base/usage.ts";
import { ModelError } from "../model/errors.ts";
import { encodeMessage, type ModelRequest, type Reply } from "../model/provider.ts";
import { withRetries } from "../model/retry.ts";
import type { CallRecord } from "../store/runs.ts";
import type { User } from "../store/users.ts";
import type { Core } from "./core.ts";
import { endModelSpan, failModelSpan, startModelSpan } from "./spans.ts";

export interface ModelCall {
  user: User;
  /** The ledger's name for the expense. */
  purpose: string;
  /** Tried in order. */
  models: readonly string[];
  request: Omit<ModelRequest, "model" | "user">;
  signal: AbortSignal;
  traceparent: string | undefined;
  onText?(text: string): void;
  /** A try failed after some of its text was reported. */
  onReset?(): void;
  /** Runs inside the commit that charges a failed try. */
  onFailure(record: CallRecord): void;
}

export interface Answered {
  reply: Reply;
  record: CallRecord;
}

/** Call it inside a transaction. */
export function charge({ budget }: Core, user: User, kind: string, model: string, usage: Usage): void {
  budget.charge(user, { kind, model, tokens: usage.input_tokens + usage.output_tokens, costUsd: usage.cost_usd });
}

/** A failed try that may have been billed is charged here. The caller charges the answer, in the commit that saves it. */
export function callModel(core: Core, call: ModelCall): Promise<Answered> {
  const { provider, clock, config, log, store } = core;
  const { user, signal } = call;
  return withRetries(call.models, signal, async (model) => {
    const request = { ...call.request, model, user: store.settings.pseudonym(user.id) };
    const span = startModelSpan(core, request, call);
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
      const reply = await provider.call(request, { signal, onData, onText });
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
        .commit(() => {
          if (usage) charge(core, user, call.purpose, model, usage);
          call.onFailure({ ...record, usage: usage ?? NO_USAGE });
        })
        .catch((cause: unknown) => log.error(messageOf(cause)));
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
  maxTokens: number;
  /** Says what is wrong with an answer, if anything. A rejected answer is still paid for. */
  reject?(reply: Reply): string | undefined;
}

/** Recorded as a run of its own, failed or not, so that `usage` shows what it cost. */
export async function callAside(core: Core, aside: Aside): Promise<string> {
  const { store, clock, budget } = core;
  const { user, purpose, sessionId, model, system, maxTokens } = aside;
  const refusal = budget.refusal(user);
  if (refusal) throw new AthenaError("limit", refusal);
  const startedAt = clock.now();
  const history = [encodeMessage({ role: "user", content: aside.prompt.toWellFormed() })];
  const tries: CallRecord[] = [];
  const addRun = (error: string | null): void => {
    const id = store.runs.addAside(sessionId, purpose, model, startedAt, error);
    for (const record of tries) store.runs.addCall(id, { purpose, ...record });
  };
  let answered: Answered;
  try {
    answered = await callModel(core, {
      ...aside,
      models: [model],
      request: { system, tools: [], history, sessionId, maxTokens },
      onFailure: (record) => tries.push(record),
    });
  } catch (error) {
    await store.db.commit(() => addRun(messageOf(error)));
    throw error;
  }
  const { reply, record } = answered;
  const rejection = aside.reject?.(reply);
  tries.push(record);
  await store.db.commit(() => {
    addRun(rejection ?? null);
    charge(core, user, purpose, model, reply.usage);
  });
  if (rejection) throw new AthenaError("model", rejection);
  return reply.text;
}
