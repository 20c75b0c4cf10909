// Carries a plan out: before a model call, or when the user asks.
import { AthenaError, invalid, messageOf } from "../../../base/errors.ts";
import { fence } from "../../../base/fence.ts";
import { count, estimateTokens } from "../../../base/text.ts";
import type { NextCall } from "../../../engine/hooks.ts";
import type { Marker } from "../../../store/entries.ts";
import type { App } from "../../app.ts";
import type { SlashCall } from "../../slash.ts";
import { Facts } from "../facts/facts.ts";
import { pinnedProfile } from "../facts/profile.ts";
import { type Limits, limitsOf, windowLimits } from "./limits.ts";
import { forcedPlan, manualPlan, type Plan, planFor } from "./plan.ts";
import { summarise } from "./summariser.ts";
import { requestSize, type Survey, survey, tokensIn } from "./survey.ts";

type Call = Pick<NextCall, "user" | "session" | "context" | "model" | "overflow" | "signal" | "traceparent">;

export type Needs = Pick<App, "config" | "clock" | "store" | "provider" | "log" | "contexts" | "models" | "turns">;

export class Compactor {
  /** After a failure, the size that a session's request must reach before it is tried again. */
  readonly #retryAt = new Map<string, number>();
  readonly #requested = new Map<string, Promise<string>>();

  constructor(private readonly services: Needs) {}

  async #summary(
    call: Call,
    plan: Plan,
    model: string,
    window: number,
  ): Promise<{ markers: Marker[]; failure?: unknown }> {
    const { user, session, context, signal, traceparent } = call;
    const { notes, failure } = await summarise(this.services, {
      user,
      sessionId: session.id,
      model,
      window: model === call.model ? window : await this.services.provider.window(model),
      maxTokens: plan.summaryTokens,
      previous: context.outline.summary?.content,
      items: plan.summarise,
      overflow: call.overflow,
      signal,
      traceparent,
    });
    if (!notes) return { markers: [], failure };
    const content = session.tainted ? fence(notes.text, "notes on a chat that read outside text") : notes.text;
    return { markers: [{ role: "marker", type: "summary", content, through: notes.through }], failure };
  }

  #plan({ rows }: NextCall, found: Survey, limits: Limits, window: number): Plan | undefined {
    const ofWindow = windowLimits(this.services.config, window);
    const planned = planFor(found, limits);
    const own = found.items.slice(planned?.summarise.length).filter(({ seq }) => seq >= (rows[0]?.seq ?? 0));
    // The ceiling never clips what the user has just sent. Only the window does.
    const clipsNews = own.some(
      ({ entry, texts }) => entry.role === "user" && Math.max(...texts) > (planned?.clipTo ?? Infinity) * found.scale,
    );
    if (planned && !clipsNews) return planned;
    const fallback = found.size > ofWindow.line ? planFor(found, ofWindow) : undefined;
    return fallback ?? (found.size > window ? forcedPlan(found, limits) : undefined);
  }

  /** A summary that fails is skipped: the turn goes on with what it has. */
  async beforeCall(next: NextCall, size: number): Promise<Marker[]> {
    const { config, provider, log } = this.services;
    const { session, model, overflow, signal } = next;
    const listed = await provider.window(model);
    if (!overflow && size <= Math.min(config.ATHENA_COMPACT_TOKENS, windowLimits(config, listed).line)) return [];
    if (!overflow && size < (this.#retryAt.get(session.id) ?? 0)) return [];
    const found = survey(this.services, next, size);
    const limits = limitsOf(config, listed, found.fixed);
    // An image can overflow by its bytes. The engine drops it then, and the text need not suffer.
    const mayBeImages = next.context.imagesOf(next.runId).length > 0;
    if (size <= limits.line && (!overflow || mayBeImages)) return [];
    const plan = overflow ? forcedPlan(found, limits) : this.#plan(next, found, limits, listed);
    if (!plan) return [];
    if (plan.summarise.length > 0) next.progress("Summarising the earlier conversation");
    const chosen = config.ATHENA_COMPACT_MODEL ?? model;
    let result = await this.#summary(next, plan, chosen, listed);
    // The turn cannot go on without one, so a broken summary model must not have the last word.
    if (overflow && result.failure && result.markers.length === 0 && chosen !== model && !signal.aborted)
      result = await this.#summary(next, plan, model, listed);
    signal.throwIfAborted();
    this.#retryAt.delete(session.id);
    if (result.failure) {
      log.warn(`a summary failed: ${messageOf(result.failure)}`, { session: session.id });
      const saved = result.markers.length > 0 || plan.clipTo !== undefined;
      if (!saved) this.#retryAt.set(session.id, size + Math.min(listed, limits.line / config.ATHENA_COMPACT_AT) / 20);
    }
    const { markers } = result;
    if (plan.clipTo !== undefined)
      markers.push({ role: "marker", type: "clipped", through: session.nextSeq - 1, tokens: plan.clipTo });
    return markers.length > 0 ? [...markers, ...this.#profile(next)] : [];
  }

  /** Facts written since the last compaction were only in the messages that this one replaces. */
  #profile(next: NextCall): Marker[] {
    const { store, clock } = this.services;
    const facts = new Facts(store.db, clock);
    return pinnedProfile(facts, store.users, next, facts.standing(next.user, next.session).revision);
  }

  /** Gives what to tell the user. A second request meanwhile shares the first one's summary, which is paid for once. */
  onRequest(call: SlashCall): Promise<string> {
    const { id } = call.session;
    return this.#requested.getOrInsertComputed(id, () =>
      this.#compactNow(call).finally(() => this.#requested.delete(id)),
    );
  }

  async #compactNow({ user, session: chat, origin }: SlashCall): Promise<string> {
    const { config, provider, contexts, models, turns, store } = this.services;
    const [id, model] = [chat.id, models.of(chat)];
    const window = await provider.window(model);
    if (turns.unfinished(id))
      throw new AthenaError("conflict", "a turn is in progress; send /compact when it has ended");
    const session = store.sessions.owned(user, id);
    const subject = { user, session, context: contexts.of(session) };
    const { changedAt } = subject.context.outline;
    const found = survey(this.services, subject, requestSize(this.services, subject));
    const plan = manualPlan(found, limitsOf(config, window, found.fixed));
    if (plan.summarise.length === 0) throw invalid("there is nothing to summarise before the last turn");
    const call = {
      ...subject,
      model,
      overflow: undefined,
      signal: new AbortController().signal,
      traceparent: origin.traceparent,
    };
    const { markers, failure } = await this.#summary(call, plan, config.ATHENA_COMPACT_MODEL ?? model, window);
    const now = store.sessions.owned(user, id);
    if (now.revision !== session.revision || contexts.of(now).outline.changedAt !== changedAt)
      throw new AthenaError("conflict", "the conversation changed meanwhile; send /compact again");
    store.db.transaction((tx) => {
      for (const marker of markers) store.transcript.append(tx, id, null, marker);
    });
    if (failure)
      throw new AthenaError(
        "model",
        `${markers.length > 0 ? "only part" : "nothing"} was compacted: ${messageOf(failure)}`,
      );
    const after = contexts.of(store.sessions.owned(user, id)).outline.summary?.content ?? "";
    const before = Math.round(found.summary + tokensIn(plan.summarise));
    return `Summarised ${count(plan.summarise.length, "message")}: about ${before.toLocaleString("en")} tokens became ${estimateTokens(after).toLocaleString("en")}. The transcript keeps them all, and /search finds them.`;
  }
}
