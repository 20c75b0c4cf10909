// Sends a channel's outbox: in order for each address, at least once, with no address waiting on another.
import * as v from "valibot";
import { backoff, MINUTE, pause } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Outgoing } from "../../store/outbox.ts";
import type { Core } from "../core.ts";
import { PEER_LOST } from "../peers.ts";
import { OUTBOX_TOPIC } from "./outputs.ts";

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
  /** Any error other than `Undeliverable` is retried for as long as it takes. Sending resumes after the parts marked. */
  send(row: Outgoing, markSent: (parts: number) => Promise<void>): Promise<void>;
}

export class Courier {
  readonly #sending = new Map<string, Promise<void>>();
  readonly #closing = new AbortController();
  readonly #subscriptions: Array<() => void>;

  constructor(
    private readonly core: Core,
    private readonly carrier: Carrier,
  ) {
    core.store.processes.announce(core.peers.id, `send ${carrier.channel}`);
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

  /** Of the processes that can send for a channel only one does, so that nothing goes out twice. */
  get #isSender(): boolean {
    return this.core.store.processes.firstWith(`send ${this.carrier.channel}`) === this.core.peers.id;
  }

  #start(address: string): void {
    if (this.#sending.has(address) || !this.#isSender) return;
    this.#sending.set(address, this.#drain(address));
  }

  async #drain(address: string): Promise<void> {
    const { store, log } = this.core;
    const { channel } = this.carrier;
    let failures = 0;
    await Promise.resolve();
    for (;;) {
      try {
        const row = store.outbox.next({ channel, address });
        if (!row || !this.#isSender) break;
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
      await this.carrier.send(row, (parts) => this.#record(() => store.outbox.setPartsSent(row.id, parts)));
    } catch (error) {
      if (!(error instanceof Undeliverable)) throw error;
      log.warn(`a message was refused for good, and is parked: ${error.message}`, { channel: this.carrier.channel });
      return this.#record(() => store.outbox.park(row.id, error.message));
    }
    await this.#record(() => store.outbox.remove(row.id));
  }

  /** A full disk or a lock is waited out here, or what has been sent would be sent again at every try. */
  #record(progress: () => void): Promise<void> {
    return this.core.store.db.commitPatiently(progress, this.#closing.signal, ({ message }, failures) => {
      if (failures === 0) this.core.log.error(`a sent message cannot be recorded yet: ${message}`);
    });
  }

  /** Sends what can be sent now. Rows that are waiting out a failure stay for the next start. */
  async close(): Promise<void> {
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    this.#closing.abort();
    await Promise.all(this.#sending.values());
  }
}
