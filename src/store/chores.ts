// Work that is too long for one transaction. It goes in slices, with a rest after each in which others are served.
import { AthenaError } from "../base/errors.ts";
import type { Db, Tx } from "./db.ts";

/** How long a slice goes on taking steps. */
const SLICE_MS = 10;
/** Erasing overwrites many pages, which makes its commit as long again. */
const ERASING_SLICE_MS = 5;
const REST_MS = 2;
/** Half of what makes a commit empty the log into the database, which would add that to a slice's own time. */
const LONG_LOG_PAGES = 500;

export interface Chore {
  isDue(): boolean;
  step(tx: Tx): void;
  /** A step is quick, but gives its commit so much to write that a slice takes only one. */
  isBulky?: boolean;
  /** It removes text, which must then leave the write-ahead log too. */
  erases?: boolean;
}

export function firstDue(chores: readonly Chore[]): Chore | undefined {
  return chores.find((chore) => chore.isDue());
}

/** All of a process's chores share one queue, so that ten at once hold others up no longer than one. */
export class Chores {
  /** Resolves when the rest after the last slice in the queue is over. */
  #free = Promise.resolve();
  #isClosed = false;

  constructor(private readonly db: Db) {}

  /** Resolves once none is due. The first slice does all of it unless there is much to do. */
  async finish(chores: readonly Chore[]): Promise<void> {
    while (firstDue(chores)) await this.advance(chores);
  }

  /** One slice of them, in their order. With nothing in the queue, it runs before this returns, inside any open transaction. */
  async advance(chores: readonly Chore[]): Promise<void> {
    const ahead = this.#free;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#free = promise;
    let restMs = REST_MS;
    try {
      if (Bun.peek.status(ahead) === "pending") {
        await ahead;
        if (!this.#isClosed && this.db.shortenLog(LONG_LOG_PAGES)) await Bun.sleep(REST_MS);
      }
      if (this.#isClosed) throw new AthenaError("unavailable", "Athena is shutting down");
      const start = performance.now();
      this.#work(chores, start);
      // Another process stands still while it waits for the lock, so it is left half of the time.
      if (this.db.get("SELECT 1 FROM processes LIMIT 1 OFFSET 1")) restMs = Math.max(restMs, performance.now() - start);
    } finally {
      setTimeout(resolve, restMs);
    }
  }

  /** Call it before closing the database. What is still due is refused. */
  close(): void {
    this.#isClosed = true;
  }

  #work(chores: readonly Chore[], start: number): void {
    const chore = firstDue(chores);
    if (!chore) return;
    const hasTime = (): boolean => performance.now() < start + (chore.erases ? ERASING_SLICE_MS : SLICE_MS);
    this.db.transaction((tx) => {
      do chore.step(tx);
      while (!chore.isBulky && hasTime() && chore.isDue());
    });
    if (chore.isDue()) return;
    if (chore.erases) this.db.scrub();
    if (hasTime()) this.#work(chores, start);
  }
}
