// The user's end of consent: the open cards, the answers to them, and showing how each ended.
import { notFound } from "../../base/errors.ts";
import type { Approval, ClosedState } from "../../store/approvals.ts";
import type { Tx } from "../../store/db.ts";
import type { Input, Origin } from "../../store/inbox.ts";
import type { User } from "../../store/users.ts";
import { note } from "../context/outline.ts";
import type { Core } from "../core.ts";
import { push } from "../delivery/outputs.ts";
import type { Receipt, Runner } from "../run/runner.ts";
import { type Answer, type Card, cardOf, grantsOf, isGranted } from "../tools/approvals.ts";

function toolsOf({ calls }: Approval): string {
  return [...new Set(calls.map(({ tool }) => tool))].join(", ");
}

function resumption(approval: Approval, state: "approved" | "declined", origin: Origin): Input {
  if (state === "declined") return { kind: "declined", origin, tools: toolsOf(approval) };
  const calls = approval.calls.map(({ consent, ...call }) => ({ ...call, payload: consent.payload }));
  return { kind: "approved", origin, calls };
}

export class Cards {
  constructor(
    private readonly core: Core,
    private readonly runner: Runner,
  ) {
    core.store.approvals.onClose = (tx, approval, state) => this.#showEnding(tx, approval, state);
  }

  openFor(user: User): Card[] {
    return this.core.store.approvals.open(user.id).map(cardOf);
  }

  /** Throws `not_found` unless the card is this user's, unused and in time. `follow` is the run that resumes the work. */
  answer(user: User, answer: Answer, origin: Origin, key?: string): { card: Card; follow: Receipt } {
    const { store } = this.core;
    const { id, code, decision } = answer;
    this.runner.refuseIfClosed();
    return store.db.transaction((tx) => {
      const approval = store.approvals.answerable(user.id, id, code);
      if (!approval)
        throw notFound("no such approval: it may have been answered or have expired, or the code is wrong");
      if (decision !== "deny") this.#takeEffect(tx, user, approval, decision === "always");
      const follow = this.#resume(tx, user, approval, decision === "deny" ? "declined" : "approved", origin, key);
      if (decision === "always") this.#approveCovered(tx, user, origin);
      return { card: cardOf(approval), follow };
    });
  }

  #takeEffect(tx: Tx, user: User, { sessionId, calls }: Approval, always: boolean): void {
    const { store, hooks } = this.core;
    const session = store.sessions.owned(user, sessionId);
    for (const { tool, consent } of calls) {
      if (always) for (const grant of grantsOf(consent)) store.users.grant(user, grant);
      if (consent.opensNetwork) store.sessions.openNetwork(sessionId);
      for (const hook of hooks) hook.onApproved?.(tx, { user, session, tool, consent, always });
    }
  }

  /** The card is used up in the commit that stores its run's input, so the work resumes exactly once. */
  #resume(tx: Tx, user: User, card: Approval, state: "approved" | "declined", origin: Origin, key?: string): Receipt {
    const { approvals, sessions } = this.core.store;
    approvals.close(card, state);
    return this.runner.enqueue(tx, sessions.owned(user, card.sessionId), resumption(card, state, origin), key);
  }

  /** Their calls run as they would if they were made now, and each reply goes where its card went. */
  #approveCovered(tx: Tx, user: User, origin: Origin): void {
    const { store } = this.core;
    for (const approval of store.approvals.open(user.id)) {
      if (approval.calls.every(({ consent }) => isGranted(store, user, consent)))
        this.#resume(tx, user, approval, "approved", { ...origin, replyTo: approval.place });
    }
  }

  #showEnding(tx: Tx, approval: Approval, state: ClosedState): void {
    const { store, events } = this.core;
    const session = store.sessions.find(approval.sessionId);
    if (!session) return;
    const chatId = session.parentId ?? session.id;
    events.emit({ type: "card", sessionId: chatId, runId: null, id: approval.id, state });
    push(this.core, approval.place, chatId, { ...cardOf(approval), state });
    if (state !== "expired") return;
    const content = `The user did not answer in time, so ${toolsOf(approval)} did not run.`;
    store.transcript.append(tx, session.id, null, note("approval", content));
  }
}
