// Sends a channel's outbox: in order for each address, at least once, with no address waiting on another.
import * as v from "valibot";
import { backoff, MINUTE, pause } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Outgoing } from "../store/outbox.ts";
import type { Role } from "../telemetry/index.ts";
import type { Core } from "./core.ts";
import { OUTBOX_TOPIC } from "./outputs.ts";
import { PEER_LOST } from "./peers.ts";

const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = MINUTE;
const Wakeup = v.object({ channel: v.string(), address: v.string() });

/** The other side will never take this row, so it is parked. */
export class Undeliverable extends Error {}

/** The other side said how long to wait. */
export class TryLater extends Error {
  constructor(
    message: string,
    readonly waitMs: number,
  ) {
    super(message);
  }
}

export interface Carrier {
  channel: string;
  /** The processes that can send for this channel. The oldest living one does, so nothing goes out twice. */
  roles: readonly Role[];
  /** Any error other than `Undeliverable` is retried for as long as it takes. */
  send(row: Outgoing): Promise<void>;
}

export class Courier {
  readonly #sending = new Map<string, Promise<void>>();
  readonly #closing = new AbortController();
  readonly #subscriptions: Array<() => void>;

  constructor(
    private readonly core: Core,
    private readonly carrier: Carrier,
  ) {
    this.#subscriptions = [
      core.peers.on(OUTBOX_TOPIC, (notice) => {
        if (v.is(Wakeup, notice) && notice.channel === carrier.channel) this.#start(notice.address);
      }),
      core.peers.on(PEER_LOST, () => this.sendAll()),
    ];
    this.sendAll();
  }

  sendAll(): void {
    for (const address of this.core.store.outbox.addresses(this.carrier.channel)) this.#start(address);
  }

  #start(address: string): void {
    const { store, peers } = this.core;
    const sender = store.processes.all().find(({ role }) => this.carrier.roles.some((allowed) => allowed === role));
    if (sender?.id !== peers.id || this.#sending.has(address)) return;
    this.#sending.set(address, this.#drain(address));
  }

  async #drain(address: string): Promise<void> {
    const { store, log } = this.core;
    const { channel } = this.carrier;
    const next = (): Outgoing | undefined => store.outbox.next({ channel, address });
    let failures = 0;
    await Promise.resolve();
    for (let row = next(); row; row = next()) {
      try {
        await this.#deliver(row);
        failures = 0;
      } catch (error) {
        if (failures === 0) log.warn(`a message could not be sent yet: ${messageOf(error)}`, { channel });
        await pause(
          error instanceof TryLater ? error.waitMs : backoff(failures, FIRST_WAIT_MS, MAX_WAIT_MS),
          this.#closing.signal,
        );
        failures++;
        if (this.#closing.signal.aborted) break;
      }
    }
    this.#sending.delete(address);
  }

  async #deliver(row: Outgoing): Promise<void> {
    const { store, log } = this.core;
    try {
      await this.carrier.send(row);
    } catch (error) {
      if (!(error instanceof Undeliverable)) throw error;
      log.warn(`a message was refused for good, and is parked: ${error.message}`, { channel: this.carrier.channel });
      return store.db.commit(() => store.outbox.park(row.id, error.message));
    }
    await store.db.commit(() => store.outbox.remove(row.id));
  }

  /** Sends what can be sent now. Rows that are waiting out a failure stay for the next start. */
  async close(): Promise<void> {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    this.#closing.abort();
    await Promise.all(this.#sending.values());
  }
}
