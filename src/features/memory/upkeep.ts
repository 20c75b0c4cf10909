// Work that must not hold up a reply: indexing, and erasing the copies of what was deleted.
import { SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { type Chore, finishChores } from "../../store/chores.ts";
import type { Store } from "../../store/index.ts";
import type { User } from "../../store/users.ts";
import type { Log } from "../../telemetry/log.ts";
import { erasingFacts } from "./facts/erasure.ts";
import { indexing } from "./search/indexer.ts";
import { removingQuotes } from "./search/quotes.ts";
import { unindexing } from "./search/unindexer.ts";

/** Lets the turns of a busy moment share one batch. */
const DELAY_MS = 2 * SECOND;

export class Upkeep {
  readonly #erasures: Chore[];
  readonly #closing = new AbortController();
  #timer: Timer | undefined;
  #erasing = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly log: Log,
  ) {
    this.#erasures = [erasingFacts(store, null), removingQuotes(store), unindexing(store.db)];
  }

  #report = (error: unknown): void =>
    this.log.error(`memory upkeep failed, and will be tried again: ${messageOf(error)}`);

  /** Resolves once the index holds every message. */
  index(): Promise<void> {
    return finishChores(this.store.db, [indexing(this.store.db)], this.#closing.signal);
  }

  /** Resolves once none of the user's transcripts holds a copy of what was deleted. */
  redact(user: User): Promise<void> {
    return finishChores(this.store.db, [erasingFacts(this.store, user.id), removingQuotes(this.store)]);
  }

  erase(): void {
    if (this.#closing.signal.aborted) return;
    this.#erasing = this.#erasing.then(() => finishChores(this.store.db, this.#erasures)).catch(this.#report);
  }

  /** Has everything done shortly. The timer keeps no process alive. */
  schedule(): void {
    this.#timer ??= setTimeout(() => {
      this.erase();
      void this.index()
        .catch(this.#report)
        .finally(() => (this.#timer = undefined));
    }, DELAY_MS).unref();
  }

  /** Finishes erasing. Indexing can wait for the next process. */
  close(): Promise<void> {
    clearTimeout(this.#timer);
    this.erase();
    this.#closing.abort();
    return this.#erasing;
  }
}
