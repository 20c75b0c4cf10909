// A request's buffers outlive the quick collections, and Bun puts off a full one until they are several times the live heap.
import { SECOND } from "../base/clock.ts";
import type { Events } from "../engine/delivery/events.ts";

const WORTH_COLLECTING_BYTES = 2 * 1024 * 1024;
/** Collecting a larger heap would hold up the turns, so that is left to Bun. */
const SMALL_HEAP_BYTES = 48 * 1024 * 1024;

/** Looks at the heap a second after a run ends, and never while there are none. */
export function collectGarbageAfterRuns(events: Events): void {
  let live = 0;
  let timer: Timer | undefined;
  const look = (): void => {
    timer = undefined;
    const { heapUsed } = process.memoryUsage();
    live = Math.min(live, heapUsed);
    if (heapUsed - live < WORTH_COLLECTING_BYTES || heapUsed > SMALL_HEAP_BYTES) return;
    Bun.gc(true);
    live = process.memoryUsage().heapUsed;
  };
  events.watchAll(({ type }) => {
    if (type === "ended") timer ??= setTimeout(look, SECOND).unref();
  });
}
