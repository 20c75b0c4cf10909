// The user's end of consent: the open cards, and the answers to them.
import type { Origin } from "../../store/inbox.ts";
import type { User } from "../../store/users.ts";
import type { Core } from "../core.ts";
import type { Receipt, Runner } from "../run/runner.ts";
import { type Answer, answerApproval, type Card, cardOf } from "../tools/approvals.ts";

export class Cards {
  constructor(
    private readonly core: Pick<Core, "store">,
    private readonly runner: Runner,
  ) {}

  openFor(user: User): Card[] {
    return this.core.store.approvals.open(user.id).map(cardOf);
  }

  /** Throws `not_found` unless the card is this user's, unused and in time. `follow` is the run of an approved call. */
  answer(user: User, answer: Answer, origin: Origin, key?: string): { card: Card; follow?: Receipt } {
    const { store } = this.core;
    this.runner.refuseIfClosed();
    return store.db.transaction((tx) => {
      const { approval, input } = answerApproval(tx, store, user, answer, origin);
      const follow = input && this.runner.enqueue(tx, store.sessions.owned(user, approval.sessionId), input, key);
      return { card: cardOf(approval), follow };
    });
  }
}
