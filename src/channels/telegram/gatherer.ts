// Takes a chat's messages to the engine, in order. Those that must wait are held on disk, and no chat waits for another.
import { pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { Busy } from "../../engine/intake/admission.ts";
import type { App } from "../../features/app.ts";
import type { FileData } from "../../store/blobs.ts";
import { isStorageFault } from "../../store/db.ts";
import { type User, userWithId } from "../../store/users.ts";
import { quoteTextFiles } from "../attachments.ts";
import { addressOf, originOf } from "./address.ts";
import { firstGroup, quietAfter } from "./grouping.ts";
import type { Held, Journal } from "./journal.ts";
import { hasMedia, Media } from "./media.ts";
import { apology, notify } from "./notices.ts";
import type { Previews } from "./previews.ts";
import { combine, type Reading, read } from "./reading.ts";
import type { Message } from "./updates.ts";

const RETRY_MS = 5 * SECOND;

interface Piece {
  message: Message;
  reading: Reading;
  attachments: FileData[];
  /** Why its file or recording is missing. */
  problem?: string;
}

/** The work on one address's held messages. */
interface Lane {
  /** Ends its wait for further parts. */
  arrival: AbortController;
  /** Ends its downloads. */
  dropped: AbortController;
  done?: Promise<void>;
}

export class Gatherer {
  readonly #lanes = new Map<string, Lane>();
  readonly #media: Media;

  constructor(
    private readonly services: App,
    private readonly journal: Journal,
    private readonly previews: Previews,
    private readonly stop: AbortSignal,
  ) {
    this.#media = new Media(services);
  }

  /** Inside a transaction. The session is fixed now, so a later /switch does not move the message. */
  take(user: User, message: Message, isFollowed: boolean): void {
    const address = addressOf(message);
    try {
      if (!isFollowed && quietAfter(message) === 0 && !hasMedia(message) && !this.journal.holdsAny(address))
        return this.takeNow(user, message);
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
    }
    this.journal.hold(address, this.services.store.sessions.current(user).id, message);
    this.services.store.db.afterCommit(() => this.#wake(address));
  }

  /** Inside a transaction, for a message that is whole and has only words. */
  takeNow(user: User, message: Message): void {
    this.#accept(user, this.services.store.sessions.current(user).id, [
      { message, reading: read(message), attachments: [] },
    ]);
  }

  /** Inside a transaction. Gives up an address's held messages. False if there were none. */
  drop(address: string): boolean {
    this.services.store.db.afterCommit(() => this.#lanes.get(address)?.dropped.abort());
    return this.journal.release(address);
  }

  /** Carries on with what an earlier process held. */
  resume(): void {
    for (const address of this.journal.holdingAddresses()) this.#wake(address);
  }

  /** Resolves once the lanes have seen the stop. What they hold waits for the next start. */
  async stopped(): Promise<void> {
    await Promise.all(this.#lanes.values().map(async ({ done }) => done));
  }

  #wake(address: string): void {
    const busy = this.#lanes.get(address);
    if (busy) return busy.arrival.abort();
    const lane: Lane = { arrival: new AbortController(), dropped: new AbortController() };
    this.#lanes.set(address, lane);
    lane.done = this.#work(address, lane);
  }

  async #work(address: string, lane: Lane): Promise<void> {
    while (!this.stop.aborted) {
      lane.arrival = new AbortController();
      lane.dropped = new AbortController();
      const signal = AbortSignal.any([this.stop, lane.dropped.signal]);
      try {
        const { group, waitMs } = firstGroup(this.journal.held(address), this.services.clock.now());
        if (group.length === 0) break;
        if (waitMs > 0) await pause(waitMs, AbortSignal.any([signal, lane.arrival.signal]));
        else await this.#deliver(address, group, signal);
      } catch (error) {
        if (!signal.aborted) this.services.log.error(`Telegram: a message has to wait: ${messageOf(error)}`);
        await pause(RETRY_MS, signal);
      }
    }
    this.#lanes.delete(address);
  }

  async #deliver(address: string, group: readonly Held[], signal: AbortSignal): Promise<void> {
    const { store, log } = this.services;
    const last = group.at(-1);
    const session = last && store.sessions.find(last.sessionId);
    if (!session) return;
    const user = userWithId(session.userId);
    if (group.some(({ message }) => hasMedia(message))) this.previews.typing(address);
    const pieces = await Promise.all(group.map(({ message }) => this.#prepare(user, message, signal)));
    await this.#commitPatiently(signal, () => {
      // Their session may have been deleted in the meantime.
      if (!this.journal.release(address, last.id)) return;
      const problems = new Set(pieces.flatMap(({ problem }) => problem ?? []));
      try {
        if (pieces.some(({ problem }) => problem === undefined)) this.#accept(user, session.id, pieces);
      } catch (error) {
        if (error instanceof Busy || isStorageFault(error)) throw error;
        problems.add(apology(error, log));
      }
      if (problems.size > 0) notify(this.services, address, [...problems].join("\n"));
    });
  }

  /** Waits out a busy engine or a full disk here, so that nothing is downloaded, or transcribed and paid for, again. */
  async #commitPatiently(signal: AbortSignal, work: () => void): Promise<void> {
    const { store } = this.services;
    for (let tries = 1; ; tries++) {
      signal.throwIfAborted();
      try {
        return await store.db.commit(() => {
          signal.throwIfAborted();
          work();
        });
      } catch (error) {
        if (!(error instanceof Busy || isStorageFault(error))) throw error;
        if (tries === 1) this.services.log.info(`Telegram: a message is held: ${error.message}`);
        await pause(error instanceof Busy ? error.retrySeconds * SECOND : RETRY_MS, signal);
      }
    }
  }

  async #prepare(user: User, message: Message, signal: AbortSignal): Promise<Piece> {
    try {
      const { attachments, transcript } = await this.#media.fetch(user, message, signal);
      const reading = read(message, transcript);
      reading.context.push(quoteTextFiles(attachments) ?? "");
      return { message, reading, attachments };
    } catch (error) {
      signal.throwIfAborted();
      const reading = read(message);
      reading.context.push("[A file that came with this could not be fetched. The user has been told.]");
      return { message, reading, attachments: [], problem: apology(error, this.services.log) };
    }
  }

  #accept(user: User, sessionId: string, pieces: readonly Piece[]): void {
    const first = pieces[0]?.message;
    if (!first) return;
    this.services.turns.accept({
      user,
      sessionId,
      origin: originOf(addressOf(first)),
      ...combine(pieces.map(({ reading }) => reading)),
      attachments: pieces.flatMap(({ attachments }) => attachments),
      steers: true,
      sentAt: (first.edit_date ?? first.date) * SECOND,
    });
  }
}
