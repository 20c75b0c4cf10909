// Work that must not hold up a reply: indexing, and erasing the copies of what was deleted.
// What is left to do is in the database, so any process can do it, and a crash loses none.
import { pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { type Chore, firstDue } from "../../store/chores.ts";
import type { Store } from "../../store/index.ts";
import { hasRemains, sweepSome } from "../../store/remains.ts";
import type { User } from "../../store/users.ts";
import type { Log } from "../../telemetry/log.ts";
import { eraseSomeCopies, hasCopiesToErase } from "./facts/erasure.ts";
import { indexSome, isBehind, rewindCursor } from "./search/indexer.ts";
import { hasStaleQuotes, removeStaleQuote } from "./search/quotes.ts";
import { holdsDeleted, unindexSome } from "./search/unindexer.ts";

/** Lets the turns of a busy moment share one batch. */
const DELAY_MS = 2 * SECOND;
/** Between slices, when nobody waits for the work. */
const IDLE_PAUSE_MS = 40;

export class Upkeep {
  readonly #indexing: Chore;
  readonly #erasures: Chore[];
  readonly #closing = new AbortController();
  #timer: Timer | undefined;
  #erasing = Promise.resolve();
  #catchingUp: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly log: Log,
  ) {
    const { db } = store;
    this.#indexing = { isDue: () => isBehind(db), step: () => indexSome(db) };
    const sweep = (): void => {
      sweepSome(db);
      rewindCursor(db);
    };
    this.#erasures = [
      ...this.#redacting(null),
      { isDue: () => hasRemains(db), step: sweep, erases: true },
      store.blobs.sweeping,
      { isDue: () => holdsDeleted(db), step: () => unindexSome(db), erases: true },
    ];
  }

  /** These keep what was deleted out of later requests: one user's, or everyone's. */
  #redacting(userId: number | null): Chore[] {
    const { store } = this;
    return [
      {
        isDue: () => hasCopiesToErase(store.db, userId),
        step: (tx) => eraseSomeCopies(tx, store, userId),
        erases: true,
      },
      { isDue: () => hasStaleQuotes(store.db), step: (tx) => removeStaleQuote(tx, store), erases: true },
    ];
  }

  /** Leaves most of the time to others. */
  async #catchUp(): Promise<void> {
    const chores = [...this.#erasures, this.#indexing];
    const { signal } = this.#closing;
    while (!signal.aborted && firstDue(chores)) {
      await this.store.chores.advance(chores);
      await pause(IDLE_PAUSE_MS, signal);
    }
  }

  #report = (error: unknown): void =>
    this.log.error(`memory upkeep failed, and will be tried again: ${messageOf(error)}`);

  /** Resolves once the index holds every message. */
  index(): Promise<void> {
    return this.store.chores.finish([this.#indexing]);
  }

  /** Resolves once none of the user's transcripts holds a copy of what was deleted. If none does, it gives nothing. */
  redact(user: User): Promise<void> | undefined {
    const chores = this.#redacting(user.id);
    return firstDue(chores) && this.store.chores.finish(chores);
  }

  /** Starts erasing at once, unless that is under way. */
  erase(): void {
    if (this.#closing.signal.aborted || Bun.peek.status(this.#erasing) === "pending") return;
    this.#erasing = this.store.chores.finish(this.#erasures).catch(this.#report);
  }

  /** Has everything done shortly. The timer keeps no process alive. */
  schedule(): void {
    if (this.#timer || this.#closing.signal.aborted) return;
    this.#timer = setTimeout(() => {
      this.#catchingUp = this.#erasing
        .then(() => this.#catchUp())
        .catch(this.#report)
        .finally(() => (this.#timer = undefined));
    }, DELAY_MS).unref();
  }

  /** Finishes the erasing that this process began, and does a slice of any other. Indexing can wait for the next process. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#closing.abort();
    await Promise.all([this.#erasing, this.#catchingUp]);
    if (firstDue(this.#erasures)) await this.store.chores.advance(this.#erasures).catch(this.#report);
  }
}
