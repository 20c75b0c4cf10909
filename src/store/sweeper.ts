// Erases the rows of deleted sessions, and the files that have expired, and does the other chores that it is given.
// Deleting a session only lists it in `deleted_sessions`, since erasing 100,000 messages at once takes half a second.
import { type Clock, MINUTE, SECOND } from "../base/clock.ts";
import { type Chore, finishChores } from "./chores.ts";
import type { Db } from "./db.ts";

const ROWS_PER_STEP = { blobs: 1, messages: 500, runs: 500, inbox: 500 };
const FIRST_SWEEP_MS = 2 * SECOND;

function deletedSessions(db: Db): Chore {
  const next = (): string | null => db.get<{ id: string }>("SELECT id FROM deleted_sessions LIMIT 1")?.id ?? null;
  return {
    isDue: () => next() !== null,
    step(tx) {
      const id = next();
      const emptied = Object.entries(ROWS_PER_STEP).map(([table, rows]) => {
        const some = `SELECT rowid FROM ${table} WHERE session_id = ? LIMIT ${rows}`;
        return tx.run(`DELETE FROM ${table} WHERE rowid IN (${some})`, id) < rows;
      });
      if (emptied.every(Boolean)) tx.run("DELETE FROM deleted_sessions WHERE id = ?", id);
    },
    erases: true,
  };
}

/** A file that still waits to be delivered is kept past its time. */
function expiredFiles(db: Db, clock: Clock): Chore {
  const next = `SELECT id FROM blobs WHERE expires_at < ?
    AND id NOT IN (SELECT payload ->> '$.file.id' FROM outbox WHERE payload ->> '$.kind' = 'file') LIMIT 1`;
  return {
    isDue: () => db.get(next, clock.now()) !== undefined,
    step: (tx) => tx.run(`DELETE FROM blobs WHERE id = (${next})`, clock.now()),
    erases: true,
  };
}

export class Sweeper {
  readonly #chores: Chore[];
  #sweeping = Promise.resolve();
  #timer: Timer | undefined;

  constructor(
    private readonly db: Db,
    clock: Clock,
    ...others: Chore[]
  ) {
    this.#chores = [deletedSessions(db), expiredFiles(db, clock), ...others];
  }

  /** Resolves when nothing is left to erase. What a failure leaves goes in a later sweep. */
  sweep(): Promise<void> {
    this.#sweeping = this.#sweeping.then(() => finishChores(this.db, this.#chores)).catch(this.db.onCallbackError);
    return this.#sweeping;
  }

  /** Sweeps shortly, for what a crash may have left, and then every minute. It keeps no process alive. */
  start(delayMs = FIRST_SWEEP_MS): void {
    this.#timer = setTimeout(() => {
      void this.sweep();
      this.start(MINUTE);
    }, delayMs).unref();
  }

  /** Waits for the sweeps that have been asked for. */
  stop(): Promise<void> {
    clearTimeout(this.#timer);
    return this.#sweeping;
  }
}
