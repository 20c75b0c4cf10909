// Work that must not hold up a reply: indexing, and erasing the copies of what was deleted.
// What is left to do is in the database, so any process can do it, and a crash loses none.
import { pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Store } from "../../store/index.ts";
import type { Log } from "../../telemetry/log.ts";
import { eraseSomeCopies, hasCopiesToErase } from "./facts/erasure.ts";
import { holdsDeleted, indexSome, isBehind, unindexSome } from "./search/indexer.ts";
import { hasStaleQuotes, removeStaleQuote } from "./search/quotes.ts";

/** Lets the turns of a busy moment share one batch. */
const DELAY_MS = 2 * SECOND;
/** How long one transaction goes on taking steps, and the pause after it, in which other processes get the lock. */
const SLICE_MS = 10;
const PAUSE_MS = 4;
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
  /** These two keep what was deleted out of later requests. */
  readonly #redacting: Chore[];
  readonly #unindexing: Chore;
  readonly #closing = new AbortController();
  #timer: Timer | undefined;
  #erasing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly log: Log,
  ) {
    const { db } = store;
    this.#indexing = { isDue: () => isBehind(db), step: () => indexSome(db), erases: false };
    this.#redacting = [
      { isDue: () => hasCopiesToErase(db), step: () => eraseSomeCopies(store), erases: true },
      { isDue: () => hasStaleQuotes(db), step: () => removeStaleQuote(store), erases: true },
    ];
    this.#unindexing = { isDue: () => holdsDeleted(db), step: () => unindexSome(db), erases: true };
  }

  /** The first slice runs before this returns, which is all of it unless there is much to do. */
  async #finish(chores: readonly Chore[], pauseMs = PAUSE_MS): Promise<void> {
    const { db } = this.store;
    const { signal } = this.#closing;
    const next = (): Chore | undefined => (signal.aborted ? undefined : chores.find((chore) => chore.isDue()));
    for (let chore = next(); chore; chore = next()) {
      const { isDue, step, erases } = chore;
      const deadline = performance.now() + SLICE_MS;
      db.transaction(() => {
        do step();
        while (isDue() && performance.now() < deadline);
      });
      if (isDue()) await pause(pauseMs, signal);
      else if (erases) db.scrub();
    }
  }

  #report = (error: unknown): void =>
    this.log.error(`memory upkeep failed, and will be tried again: ${messageOf(error)}`);

  /** Resolves once the index holds every message. */
  index(): Promise<void> {
    return this.#finish([this.#indexing]);
  }

  /** Resolves once no transcript holds a copy of what was deleted. As a rule none does, and it gives nothing. */
  redact(): Promise<void> | undefined {
    return this.#redacting.some((chore) => chore.isDue()) ? this.#finish(this.#redacting) : undefined;
  }

  /** Starts erasing at once. */
  erase(): void {
    const work = this.#finish([...this.#redacting, this.#unindexing]).catch(this.#report);
    this.#erasing = Promise.all([this.#erasing, work]);
  }

  /** Has everything done shortly. The timer keeps no process alive. */
  schedule(): void {
    if (this.#timer || this.#closing.signal.aborted) return;
    this.#timer = setTimeout(() => {
      void this.#finish([...this.#redacting, this.#unindexing, this.#indexing], IDLE_PAUSE_MS)
        .catch(this.#report)
        .finally(() => (this.#timer = undefined));
    }, DELAY_MS).unref();
  }

  /** Finishes the erasing that this process began, and does a slice of any other. Indexing can wait for the next process. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#erasing;
    this.erase();
    this.#closing.abort();
  }
}
