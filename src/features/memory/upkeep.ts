// Work that must not hold up a reply: indexing, and erasing the copies of what was deleted.
// What is left to do is in the database, so any process can do it, and a crash loses none.
import { pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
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
/** How long one transaction goes on taking steps, and the pause after it. */
const SLICE_MS = 10;
/** Erasing overwrites many pages, which makes its commit as long again. */
const ERASING_SLICE_MS = 5;
const PAUSE_MS = 2;
/** When nobody waits for the work. */
const IDLE_PAUSE_MS = 40;

interface Chore {
  isDue(): boolean;
  step(): void;
  /** It removes text, which must then leave the write-ahead log too. */
  erases: boolean;
}

export class Upkeep {
  readonly #indexing: Chore;
  readonly #erasures: Chore[];
  readonly #closing = new AbortController();
  #timer: Timer | undefined;
  #erasing: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly log: Log,
  ) {
    const { db } = store;
    this.#indexing = { isDue: () => isBehind(db), step: () => indexSome(db), erases: false };
    const sweep = (): void => {
      sweepSome(db);
      rewindCursor(db);
    };
    this.#erasures = [
      ...this.#redacting(null),
      { isDue: () => hasRemains(db), step: sweep, erases: true },
      { isDue: () => holdsDeleted(db), step: () => unindexSome(db), erases: true },
    ];
  }

  /** These keep what was deleted out of later requests: one user's, or everyone's. */
  #redacting(userId: number | null): Chore[] {
    const { store } = this;
    return [
      { isDue: () => hasCopiesToErase(store.db, userId), step: () => eraseSomeCopies(store, userId), erases: true },
      { isDue: () => hasStaleQuotes(store.db), step: () => removeStaleQuote(store), erases: true },
    ];
  }

  /** Another process stands still while it waits for the lock, so it is left half of the time. */
  #pauseAfter(sliceMs: number): number {
    const isShared = this.store.db.get("SELECT 1 FROM processes LIMIT 1 OFFSET 1") !== undefined;
    return isShared ? Math.max(PAUSE_MS, sliceMs) : PAUSE_MS;
  }

  /** The first slice runs before this returns, which is all of it unless there is much to do. */
  async #finish(chores: readonly Chore[], pauseMs?: number): Promise<void> {
    const { db } = this.store;
    const { signal } = this.#closing;
    const next = (): Chore | undefined => (signal.aborted ? undefined : chores.find((chore) => chore.isDue()));
    for (let chore = next(); chore; chore = next()) {
      const { isDue, step, erases } = chore;
      const start = performance.now();
      db.transaction(() => {
        do step();
        while (isDue() && performance.now() < start + (erases ? ERASING_SLICE_MS : SLICE_MS));
      });
      if (isDue()) await pause(pauseMs ?? this.#pauseAfter(performance.now() - start), signal);
      else if (erases) db.scrub();
    }
  }

  #report = (error: unknown): void =>
    this.log.error(`memory upkeep failed, and will be tried again: ${messageOf(error)}`);

  /** Resolves once the index holds every message. */
  index(): Promise<void> {
    return this.#finish([this.#indexing]);
  }

  /** Resolves once none of the user's transcripts holds a copy of what was deleted. If none does, it gives nothing. */
  redact(user: User): Promise<void> | undefined {
    const chores = this.#redacting(user.id);
    return chores.some((chore) => chore.isDue()) ? this.#finish(chores) : undefined;
  }

  /** Starts erasing at once, unless that is under way. */
  erase(): void {
    if (this.#erasing && Bun.peek.status(this.#erasing) === "pending") return;
    this.#erasing = this.#finish(this.#erasures);
    this.#erasing.catch(this.#report);
  }

  /** Has everything done shortly. The timer keeps no process alive. */
  schedule(): void {
    if (this.#timer || this.#closing.signal.aborted) return;
    this.#timer = setTimeout(() => {
      void Promise.allSettled([this.#erasing])
        .then(() => this.#finish([...this.#erasures, this.#indexing], IDLE_PAUSE_MS))
        .catch(this.#report)
        .finally(() => (this.#timer = undefined));
    }, DELAY_MS).unref();
  }

  /** Finishes the erasing that this process began, and does a slice of any other. Indexing can wait for the next process. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await Promise.allSettled([this.#erasing]);
    this.erase();
    this.#closing.abort();
  }
}
