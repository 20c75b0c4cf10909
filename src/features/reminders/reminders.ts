// What a user can do to their reminders, whether by tool, button or route. Each action is one transaction.

import { invalid } from "../../base/errors.ts";
import { isEmpty, NO_REACH, reachLines } from "../../base/reach.ts";
import { excerpt } from "../../base/text.ts";
import type { Tx } from "../../store/db.ts";
import { BACKGROUND } from "../../store/processes.ts";
import { type User, userWithId } from "../../store/users.ts";
import type { App } from "../app.ts";
import type { Allowance } from "../feature.ts";
import { Firing, type FiringNeeds } from "./firing.ts";
import { nextRun } from "./recurrence.ts";
import { type Changes, type Reminder, ReminderTable, reachOfTask, recurrenceOf, type Statuses } from "./table.ts";
import { type ReminderView, reminderView } from "./views.ts";

export const LIVE = ["active", "paused"] as const;
export const LISTED = [...LIVE, "failed"] as const;

export class Reminders {
  readonly table: ReminderTable;
  readonly firing: Firing;

  constructor(private readonly needs: FiringNeeds & Pick<App, "peers">) {
    this.table = new ReminderTable(needs.store.db, needs.clock, needs.peers);
    this.firing = new Firing(needs, this.table);
  }

  zone(user: User): string {
    return this.needs.store.users.zone(user);
  }

  view(reminder: Reminder): ReminderView {
    return reminderView(reminder, this.zone(userWithId(reminder.user_id)));
  }

  /** What to tell the user if no process is there to fire their reminders. */
  get unattended(): string | undefined {
    if (this.needs.store.processes.firstWith(BACKGROUND)) return undefined;
    return "Nothing is running to fire reminders. Keep `athena start` running, or have `athena install` set it up as a service.";
  }

  /** Revoking leaves a task its schedule and search, and holds for a run in progress too. */
  allowances(user: User): Allowance[] {
    const { db, sessions } = this.needs.store;
    return this.table.listed(user).flatMap((reminder) => {
      const reach = reachOfTask(reminder);
      if (reminder.kind !== "agent_task" || (reach && isEmpty(reach))) return [];
      const revoke = (): void =>
        db.transaction((tx) => {
          this.table.change(tx, reminder, { reach: JSON.stringify(NO_REACH) });
          if (reminder.last_session) sessions.confine(reminder.last_session, NO_REACH);
        });
      const uses = reach ? reachLines(reach).join(". ") : "The whole internet";
      return [{ name: `reminder:${reminder.id}`, text: `"${excerpt(reminder.text, 60)}". ${uses}`, revoke }];
    });
  }

  #edit(user: User, id: number, statuses: Statuses, changesTo: (reminder: Reminder) => Changes): Reminder {
    return this.needs.store.db.transaction((tx) => {
      const reminder = this.table.owned(user, id, statuses);
      return this.table.change(tx, reminder, changesTo(reminder));
    });
  }

  /** A repeat goes to its next run from now, and a one-off keeps its instant. */
  #rescheduled(reminder: Reminder): Changes {
    const [rule, user] = [recurrenceOf(reminder), userWithId(reminder.user_id)];
    return rule ? { next_run_at: nextRun(rule, this.needs.clock.now(), this.zone(user)) } : {};
  }

  pause(user: User, id: number): Reminder {
    return this.#edit(user, id, LIVE, () => ({ status: "paused" }));
  }

  resume(user: User, id: number): Reminder {
    return this.#edit(user, id, LIVE, (reminder) => {
      if (reminder.status === "active") return {};
      // A repeat drops a snooze that passed during the pause. A one-off keeps it, since it may be its only run.
      const isLapsed = reminder.recurrence !== null && (reminder.again_at ?? 0) <= this.needs.clock.now();
      const again_at = isLapsed ? null : reminder.again_at;
      return { status: "active", failures: 0, last_error: null, again_at, ...this.#rescheduled(reminder) };
    });
  }

  cancel(user: User, id: number): Reminder {
    return this.#edit(user, id, LISTED, () => ({ status: "cancelled" }));
  }

  run(user: User, id: number): Reminder {
    return this.needs.store.db.transaction((tx) => this.firing.runNow(tx, this.table.owned(user, id, LISTED)));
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

  /**
   * Reschedules the repeats whose next run was worked out while the clock was over a day ahead.
   * A smaller error is waited out, so that no run is repeated.
   */
  followClock(): void {
    if (this.table.fromTheFuture().length === 0) return;
    this.needs.store.db.transaction((tx) => {
      for (const reminder of this.table.fromTheFuture()) this.table.change(tx, reminder, this.#rescheduled(reminder));
    });
  }

  /** Keeps the user's repeats at their clock times in a new zone. A run that is already due stays due. */
  followZone(tx: Tx, user: User): void {
    for (const reminder of this.table.listed(user)) {
      if (reminder.recurrence !== null && (reminder.next_run_at ?? 0) > this.needs.clock.now())
        this.table.change(tx, reminder, this.#rescheduled(reminder));
    }
  }
}
