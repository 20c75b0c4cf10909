// Sleeps until the next reminder is due. Every long-running process does, and the first to take the write lock fires it.
import { MINUTE, pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { PEER_LOST } from "../../engine/peers.ts";
import { isStorageFault, type Tx } from "../../store/db.ts";
import type { App } from "../app.ts";
import type { Reminders } from "./reminders.ts";
import { REMINDERS_CHANGED } from "./table.ts";

/** Timers stand still while a machine is suspended, and overflow at 24.8 days, so the clock is read again this often. */
const LONGEST_SLEEP_MS = MINUTE;
const RETRY_MS = 2 * SECOND;
/** How many reminders fire in one commit. Other work can run between commits. */
const BATCH_SIZE = 50;

export async function runScheduler(
  { store, clock, peers, log }: Pick<App, "store" | "clock" | "peers" | "log">,
  reminders: Reminders,
  stopping: AbortSignal,
): Promise<void> {
  const { table, firing } = reminders;
  /** The time at the last look. It starts in the future, since the clock may have been set back while nothing ran. */
  let lastSeen = Infinity;
  let alarm = new AbortController();
  const ring = (): void => alarm.abort();
  // A process that dies may have saved a reminder without announcing it, so its death wakes the scheduler too.
  const subscriptions = [REMINDERS_CHANGED, PEER_LOST].map((topic) => peers.on(topic, ring));
  stopping.addEventListener("abort", ring);

  const fireBatch = (tx: Tx): void => {
    for (const reminder of table.due(BATCH_SIZE)) {
      try {
        store.db.transaction((savepoint) => firing.fire(savepoint, reminder));
      } catch (error) {
        if (isStorageFault(error)) throw error;
        // Pausing it keeps it from holding up the reminders that are due after it.
        log.error(`a reminder cannot run: ${messageOf(error)}`, { reminder: reminder.id });
        firing.pause(tx, reminder, "It cannot run; Athena's log has the details.");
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
