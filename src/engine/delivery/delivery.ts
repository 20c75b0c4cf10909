import type { Output } from "../../store/entries.ts";
import type { Address } from "../../store/inbox.ts";
import type { Session } from "../../store/sessions.ts";
import type { Core } from "../core.ts";
import { type Carrier, Courier } from "./courier.ts";
import { OUTBOX_TOPIC, type Post, post, push } from "./outputs.ts";

/** Reaching a user outside a turn. */
export class Delivery {
  constructor(private readonly core: Core) {}

  /** Unprompted output: to the chat, and to the user's pushing channel if they have one. */
  post(session: Session, what: Post): void {
    this.core.store.db.transaction((tx) => post(tx, this.core, session, what));
  }

  /** Queues output for a pushing channel without touching any transcript. */
  push(to: Address, output: Output): void {
    this.core.store.db.transaction(() => push(this.core, to, null, output));
  }

  /** Tries again what was refused at an address. */
  reopen(to: Address): void {
    this.core.store.outbox.unpark(to);
    this.core.peers.wake(OUTBOX_TOPIC, to);
  }

  /** Starts sending a channel's outbox. */
  courier(carrier: Carrier): Courier {
    return new Courier(this.core, carrier);
  }
}
