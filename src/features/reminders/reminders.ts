// What a user can do to their reminders, whether by tool, button or route. Each action is one transaction.
import { invalid } from "../../base/errors.ts";
import { type User, userWithId } from "../../store/users.ts";
import type { App } from "../app.ts";
import { Firing } from "./firing.ts";
import { nextRun } from "./recurrence.ts";
import { type Changes, type Reminder, ReminderTable, recurrenceOf } from "./table.ts";

export type Needs = Pick<
  App,
  "store" | "budget" | "cards" | "deletion" | "delivery" | "tasks" | "clock" | "peers" | "config" | "log"
>;

export const LIVE = ["active", "paused"] as const;
export const LISTED = [...LIVE, "failed"] as const;

export class Reminders {
  readonly table: ReminderTable;
  readonly firing: Firing;

  constructor(private readonly needs: Needs) {
    this.table = new ReminderTable(needs.store.db, needs.clock, needs.peers);
    this.firing = new Firing(needs, this.table);
  }

  zone(user: User): string {
    return this.needs.store.users.zone(user);
  }

  /** What to tell the user if no process is there to fire their reminders. */
  get unattended(): string | undefined {
    if (this.needs.store.processes.all().some(({ role }) => role !== "cli")) return undefined;
    return "Nothing is running to fire reminders. Keep `athena start` running, or have `athena install` set it up as a service.";
  }

  #edit(
    user: User,
    id: number,
    statuses: ReadonlyArray<Reminder["status"]>,
    changesTo: (reminder: Reminder) => Changes,
  ): Reminder {
    return this.needs.store.db.transaction(() => {
      const reminder = this.table.owned(user, id, statuses);
      return this.table.change(reminder, changesTo(reminder));
    });
  }

  /** A repeat goes to its next run from now, and a one-off keeps its instant. */
  #rescheduled(user: User, reminder: Reminder): Changes {
    const rule = recurrenceOf(reminder);
    return rule ? { next_run_at: nextRun(rule, this.needs.clock.now(), this.zone(user)) } : {};
  }

  pause(user: User, id: number): Reminder {
    return this.#edit(user, id, LIVE, () => ({ status: "paused" }));
  }

  resume(user: User, id: number): Reminder {
    return this.#edit(user, id, LIVE, (reminder) => {
      if (reminder.status === "active") return {};
      // For a one-off, the snooze may be the only run that is left.
      const isLapsed = reminder.recurrence !== null && (reminder.again_at ?? 0) <= this.needs.clock.now();
      const again_at = isLapsed ? null : reminder.again_at;
      return { status: "active", failures: 0, last_error: null, again_at, ...this.#rescheduled(user, reminder) };
    });
  }

  cancel(user: User, id: number): Reminder {
    return this.#edit(user, id, LISTED, () => ({ status: "cancelled" }));
  }

  runNow(user: User, id: number): Reminder {
    return this.needs.store.db.transaction(() => this.firing.runNow(this.table.owned(user, id, LISTED)));
  }

  /** Ends a one-off. A repeat loses only its snooze. */
  done(user: User, id: number): Reminder {
    return this.#edit(user, id, [...LIVE, "done"], ({ recurrence }) =>
      recurrence === null ? { status: "done", next_run_at: null, again_at: null } : { again_at: null },
    );
  }

  /** One more delivery, which leaves a repeat's schedule alone. Snoozing again replaces it. */
  snooze(user: User, id: number, ms: number): Reminder {
    return this.#edit(user, id, ["active", "done"], ({ kind }) => {
      if (kind === "agent_task") throw invalid("a scheduled task cannot be snoozed; pause it, or ask me to move it");
      return { status: "active", again_at: this.needs.clock.now() + ms };
    });
  }

  /** Brings back the repeats that a wrong clock sent far ahead. A smaller step back is waited out, so no run is repeated. */
  followClock(): void {
    if (this.table.fromTheFuture().length === 0) return;
    this.needs.store.db.transaction(() => {
      for (const reminder of this.table.fromTheFuture())
        this.table.change(reminder, this.#rescheduled(userWithId(reminder.user_id), reminder));
    });
  }

  /** Call it in the transaction that changes the zone. A run that is already due stays due. */
  followZone(user: User): void {
    for (const reminder of this.table.listed(user)) {
      if (reminder.recurrence !== null && (reminder.next_run_at ?? 0) > this.needs.clock.now())
        this.table.change(reminder, this.#rescheduled(user, reminder));
    }
  }
}
