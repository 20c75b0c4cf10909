// Work that is too long for one transaction. It goes in slices, with a rest after each in which others are served.
import type { Db, Tx } from "./db.ts";

const SLICE_MS = 20;
const REST_MS = 10;

/** What is left of a chore is in the database, so any process can carry on with it after a crash. */
export interface Chore {
  isDue(): boolean;
  step(tx: Tx): void;
  /** It removes text, which must then leave the write-ahead log too. */
  erases?: boolean;
}

/** Works on the first that is due, until none is or the signal aborts. A little work is all done before this returns. */
export async function finishChores(db: Db, chores: readonly Chore[], signal?: AbortSignal): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  while (!signal?.aborted) {
    const chore = chores.find((each) => each.isDue());
    if (!chore) return;
    const locked = db.whenWritable();
    if (locked) await locked;
    db.transaction((tx) => {
      while (performance.now() < sliceEnd && chore.isDue()) chore.step(tx);
      if (chore.erases && !chore.isDue()) tx.scrub();
    });
    if (performance.now() < sliceEnd) continue;
    await Bun.sleep(REST_MS);
    sliceEnd = performance.now() + SLICE_MS;
  }
}
