// Sleeps until the next reminder is due. Every long-running process does, and the first to take the write lock fires it.
import { MINUTE, pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { PEER_LOST } from "../../engine/peers.ts";
import { isStorageFault } from "../../store/db.ts";
import type { Needs, Reminders } from "./reminders.ts";
import { REMINDERS_CHANGED } from "./table.ts";

/** Timers stand still while a machine is suspended, and overflow at 24.8 days, so the clock is read again this often. */
const LONGEST_SLEEP_MS = MINUTE;
const RETRY_MS = 2 * SECOND;
/** Reminders in one commit. Turns get the event loop between commits. */
const BATCH_SIZE = 50;

export async function runScheduler(
  { store, clock, peers, log }: Needs,
  reminders: Reminders,
  stopping: AbortSignal,
): Promise<void> {
  const { table, firing } = reminders;
  /** The clock may also have been set back while nothing was running. */
  let lastSeen = Infinity;
  let alarm = new AbortController();
  const ring = (): void => alarm.abort();
  // A process can die between its commit and its announcement.
  const subscriptions = [REMINDERS_CHANGED, PEER_LOST].map((topic) => peers.on(topic, ring));
  stopping.addEventListener("abort", ring);

  const fireBatch = (): void => {
    for (const reminder of table.due(BATCH_SIZE)) {
      try {
        store.db.transaction(() => firing.fire(reminder));
      } catch (error) {
        if (isStorageFault(error)) throw error;
        // One that cannot run must not stay at the head of everyone's queue.
        log.error(`a reminder cannot run: ${messageOf(error)}`, { reminder: reminder.id });
        firing.pause(reminder, "It cannot run; Athena's log has the details.");
      }
    }
  };

  while (!stopping.aborted) {
    alarm = new AbortController();
    try {
      const now = clock.now();
      if (now < lastSeen) reminders.followClock();
      lastSeen = now;
      const waitMs = (table.soonest() ?? Infinity) - now;
      await (waitMs > 0 ? pause(Math.min(waitMs, LONGEST_SLEEP_MS), alarm.signal) : store.db.commit(fireBatch));
    } catch (error) {
      log.error(`due reminders cannot be fired yet: ${messageOf(error)}`);
      await pause(RETRY_MS, stopping);
    }
  }
  for (const unsubscribe of subscriptions) unsubscribe();
}
