// Takes a chat's messages to the engine, in order. Those that must wait are held on disk, and no chat waits for another.
import { pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { Busy } from "../../engine/intake/admission.ts";
import type { FileData } from "../../store/blobs.ts";
import { isStorageFault, type Tx } from "../../store/db.ts";
import type { Session } from "../../store/sessions.ts";
import { type User, userWithId } from "../../store/users.ts";
import { wordsAbout } from "../attachments.ts";
import type { Chat } from "./chat.ts";
import type { Message, Said } from "./events.ts";
import { firstGroup } from "./grouping.ts";
import type { Held, Journal } from "./journal.ts";
import { hasMedia, Media } from "./media.ts";
import { takeOverheard } from "./overheard.ts";
import type { Previews } from "./previews.ts";
import { combine, type Reading, read, speaking } from "./reading.ts";

const RETRY_MS = 5 * SECOND;

interface Piece extends Said {
  reading: Reading;
  attachments: FileData[];
  /** Why its file or recording is missing. */
  problem?: string;
  notice?: string;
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
    private readonly chat: Chat,
    private readonly journal: Journal,
    private readonly previews: Previews,
    private readonly stop: AbortSignal,
  ) {
    this.#media = new Media(chat);
  }

  /** The session is fixed now, so a later /switch does not move the message. */
  take(tx: Tx, address: string, said: Said, isFollowed: boolean): void {
    const { message } = said;
    try {
      if (!isFollowed && !message.quietMs && !hasMedia(message) && !this.journal.holdsAny(address))
        return this.#takeNow(address, said);
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
    }
    this.journal.hold(tx, address, this.chat.conversationAt(address).session.id, said);
    tx.afterCommit(() => this.#wake(address));
  }

  /** A typed answer to a card waits for nothing, and leaves a group's other talk for the next turn. */
  confirm(address: string, message: Message): void {
    this.#takeNow(address, { message });
  }

  /** For a message that is whole and has only words. */
  #takeNow(address: string, said: Said): void {
    const piece = { ...said, reading: read(said.message, this.chat.messenger.title), attachments: [] };
    this.#accept(address, this.chat.conversationAt(address).session, [piece]);
  }

  /** Gives up an address's held messages. False if there were none. */
  drop(tx: Tx, address: string): boolean {
    tx.afterCommit(() => this.#lanes.get(address)?.dropped.abort());
    return this.journal.release(tx, address);
  }

  /** Carries on with what an earlier process held. */
  resume(): void {
    for (const { address } of this.journal.holding()) this.#wake(address);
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
        const { group, waitMs } = firstGroup(this.journal.held(address), this.chat.app.clock.now());
        if (group.length === 0) break;
        if (waitMs > 0) await pause(waitMs, AbortSignal.any([signal, lane.arrival.signal]));
        else await this.#deliver(address, group, signal);
      } catch (error) {
        if (!signal.aborted) this.chat.log("error", `a message has to wait: ${messageOf(error)}`);
        await pause(RETRY_MS, signal);
      }
    }
    this.#lanes.delete(address);
  }

  async #deliver(address: string, group: readonly Held[], signal: AbortSignal): Promise<void> {
    const last = group.at(-1);
    const session = last && this.chat.app.store.sessions.find(last.sessionId);
    if (!session) return;
    const user = userWithId(session.userId);
    if (group.some(({ message }) => hasMedia(message))) this.previews.typing(address);
    const pieces = await Promise.all(
      group.map(async ({ message, speaker }) => ({ ...(await this.#prepare(user, message, signal)), speaker })),
    );
    await this.#commitWhenAdmitted(signal, (tx) => {
      // Their session may have been deleted in the meantime.
      if (!this.journal.release(tx, address, last.id)) return;
      const problems = new Set(pieces.flatMap(({ problem }) => problem ?? []));
      try {
        if (pieces.some(({ problem }) => problem === undefined)) this.#accept(address, session, pieces);
      } catch (error) {
        if (error instanceof Busy || isStorageFault(error)) throw error;
        problems.add(this.chat.apology(error));
      }
      if (problems.size > 0) this.chat.notify(address, [...problems].join("\n"));
    });
  }

  /** Waits out a busy engine or a full disk here, so that nothing is downloaded, or transcribed and paid for, again. */
  async #commitWhenAdmitted(signal: AbortSignal, work: (tx: Tx) => void): Promise<void> {
    const report = ({ message }: Error, failures: number): void => {
      if (failures === 0) this.chat.log("info", `a message is held: ${message}`);
    };
    const unlessDropped = (tx: Tx): void => {
      signal.throwIfAborted();
      work(tx);
    };
    for (let refusals = 0; ; refusals++) {
      try {
        return await this.chat.app.store.db.commitPatiently(unlessDropped, signal, report);
      } catch (error) {
        if (!(error instanceof Busy)) throw error;
        report(error, refusals);
        await pause(error.retrySeconds * SECOND, signal);
      }
    }
  }

  async #prepare(user: User, message: Message, signal: AbortSignal): Promise<Piece> {
    try {
      const { attachments, transcript } = await this.#media.fetch(user, message, signal);
      const reading = read(message, this.chat.messenger.title, transcript);
      const { context = "", notice } = await wordsAbout(attachments);
      reading.context.push(context);
      return { message, reading, attachments, notice };
    } catch (error) {
      signal.throwIfAborted();
      const reading = read(message, this.chat.messenger.title);
      reading.context.push("[A file that came with this could not be fetched. The user has been told.]");
      return { message, reading, attachments: [], problem: this.chat.apology(error) };
    }
  }

  #accept(address: string, session: Session, pieces: readonly Piece[]): void {
    const speaker = pieces[0]?.speaker;
    // If the turn is refused, what was overheard stays for the next.
    this.chat.app.store.db.transaction((tx) => {
      const setting = speaker ? [...takeOverheard(tx, this.chat, address), speaking(speaker)] : [];
      this.chat.app.turns.accept({
        user: userWithId(session.userId),
        sessionId: session.id,
        origin: this.chat.originOf(address),
        ...combine([...setting, ...pieces.map(({ reading }) => reading)]),
        attachments: pieces.flatMap(({ attachments }) => attachments),
        notice: pieces.flatMap(({ notice }) => notice ?? []).join("\n") || undefined,
        steers: true,
        sentAt: pieces[0]?.message.sentAt,
      });
    });
  }
}
