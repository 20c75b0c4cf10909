// What a reminder does when it runs. Call these inside a transaction: the run and its record are one commit,
// which is why it happens exactly once, however many processes are watching and whenever one dies.

import { DAY, MINUTE } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import { formatLocal } from "../../base/time.ts";
import type { RunRecord } from "../../store/runs.ts";
import type { Session } from "../../store/sessions.ts";
import { MAX_RUNNING_TASKS, runningTasks } from "../../store/tasks.ts";
import { type User, userWithId } from "../../store/users.ts";
import type { App } from "../app.ts";
import { nextRun } from "./recurrence.ts";
import { SILENCE } from "./silence.ts";
import { type Changes, type Reminder, type ReminderTable, recurrenceOf } from "./table.ts";
import { button, label, OUTSIDE_TEXT } from "./views.ts";

export const MAX_TASK_RUNS_DAILY = 20;
const LATE_MS = 5 * MINUTE;
const FAILURES_BEFORE_PAUSE = 3;
const SESSIONS_KEPT_MS = 7 * DAY;
/** A task that waits for a place is woken when one frees up. This covers a place freed by deleting a session. */
const HOLD_MS = MINUTE;

interface Obstacle {
  reason: string;
  /** It goes when another task ends, so the run waits instead of being skipped. */
  passing: boolean;
}

export class Firing {
  constructor(
    private readonly services: Pick<App, "store" | "delivery" | "budget" | "deletion" | "tasks" | "clock">,
    private readonly table: ReminderTable,
  ) {}

  /** Runs a due reminder once, however many runs were missed, and moves it on. */
  fire(reminder: Reminder): void {
    const { store, clock } = this.services;
    const now = clock.now();
    const rule = recurrenceOf(reminder);
    let { next_run_at } = reminder;
    if (next_run_at !== null && next_run_at <= now)
      next_run_at = rule && nextRun(rule, now, store.users.zone(userWithId(reminder.user_id)));
    const obstacle = this.#obstacle(reminder);
    if (!obstacle) {
      const isSnoozedPast = reminder.kind === "notify" && (reminder.again_at ?? 0) > now;
      const status = next_run_at === null && !isSnoozedPast ? "done" : "active";
      this.table.change(reminder, {
        next_run_at,
        again_at: isSnoozedPast ? reminder.again_at : null,
        status,
        ...this.#run(reminder, reminder.due_at ?? now),
      });
    } else if (obstacle.passing) this.table.change(reminder, { next_run_at, again_at: now + HOLD_MS });
    else if (!rule) this.pause(reminder, obstacle.reason);
    else {
      // Once for each stretch of skipped runs.
      if (reminder.last_error !== obstacle.reason) this.#tell(reminder, `is being skipped. ${obstacle.reason}`);
      this.table.change(reminder, { next_run_at, again_at: null, last_error: obstacle.reason });
    }
  }

  /** A repeating reminder keeps its schedule. For a one-off, this is its one run. */
  runNow(reminder: Reminder): Reminder {
    const obstacle = this.#obstacle(reminder);
    if (obstacle) throw new AthenaError("limit", obstacle.reason);
    const ending: Changes = reminder.recurrence === null ? { status: "done", next_run_at: null } : {};
    return this.table.change(reminder, {
      again_at: null,
      ...ending,
      ...this.#run(reminder, this.services.clock.now()),
    });
  }

  pause(reminder: Reminder, reason: string): void {
    this.table.change(reminder, { status: "paused", last_error: reason });
    this.#tell(reminder, `is paused. ${reason} /reminders resume ${reminder.id} starts it again.`, true);
  }

  /** Counts a scheduled task's failures, and lets the user's waiting tasks try for the place that has freed up. */
  onTaskEnd(run: Pick<RunRecord, "status" | "error">, session: Session): void {
    const reminder = this.table.runningIn(session.id);
    if (reminder && run.status === "ok") this.table.change(reminder, { failures: 0, last_error: null });
    else if (reminder && run.status !== "stopped") this.#failed(reminder, run.error ?? "It stopped at a limit.");
    for (const other of this.table.listed(userWithId(session.userId)))
      if (other.kind === "agent_task" && other.again_at !== null)
        this.table.change(other, { again_at: this.services.clock.now() });
  }

  #failed(before: Reminder, last_error: string): void {
    const status = before.status === "done" ? "failed" : before.status;
    const reminder = this.table.change(before, { status, last_error, failures: before.failures + 1 });
    if (status === "active" && reminder.failures >= FAILURES_BEFORE_PAUSE)
      this.pause(reminder, `It failed ${reminder.failures} times in a row.`);
  }

  #tell(reminder: Reminder, news: string, resumable = false): void {
    const { store, delivery } = this.services;
    const buttons = resumable ? [button("Resume", "resume", reminder)] : undefined;
    delivery.post(store.sessions.current(userWithId(reminder.user_id)), {
      text: `${label(reminder)} ${news}`,
      buttons,
    });
  }

  /** The sessions of the user's scheduled runs that began after an instant, or else those that did not. */
  #sessions(user: User, side: ">" | "<=", instant: number): Array<{ id: string }> {
    const sql = `SELECT id FROM sessions WHERE user_id = ? AND name IS NULL AND kind = 'scheduled' AND created_at ${side} ?`;
    return this.services.store.db.all(sql, user.id, instant);
  }

  #obstacle({ kind, user_id, last_session }: Reminder): Obstacle | undefined {
    if (kind === "notify") return undefined;
    const { store, budget, clock } = this.services;
    const user = userWithId(user_id);
    if (last_session && store.runs.live(last_session)) return { reason: "Its last run is still going.", passing: true };
    if (runningTasks(store.db, user) >= MAX_RUNNING_TASKS)
      return { reason: `${MAX_RUNNING_TASKS} tasks are already running.`, passing: true };
    if (this.#sessions(user, ">", clock.now() - DAY).length >= MAX_TASK_RUNS_DAILY)
      return { reason: `At most ${MAX_TASK_RUNS_DAILY} scheduled tasks run in any 24 hours.`, passing: false };
    const refusal = budget.refusal(user);
    return refusal ? { reason: refusal, passing: false } : undefined;
  }

  #run(reminder: Reminder, dueAt: number): Changes {
    const { store, delivery, deletion, tasks, clock } = this.services;
    const user = userWithId(reminder.user_id);
    const chat = store.sessions.current(user);
    const isLate = clock.now() - dueAt > LATE_MS;
    const late = isLate ? ` (late: it was due ${formatLocal(dueAt, store.users.zone(user), "EEE d MMM HH:mm")})` : "";
    if (reminder.kind === "notify") {
      delivery.post(chat, {
        text: `Reminder${late}: ${reminder.text}`,
        untrusted: reminder.tainted ? OUTSIDE_TEXT : undefined,
        buttons: [
          button("Done", "done", reminder),
          button("Snooze 10 min", "snooze", reminder, "10m"),
          button("Snooze 1 hour", "snooze", reminder, "1h"),
        ],
      });
      return {};
    }
    for (const { id } of this.#sessions(user, "<=", clock.now() - SESSIONS_KEPT_MS)) deletion.session(user, id);
    const prompt = `${label(reminder)}, which the user approved, is due${late}. Do it now, and schedule nothing: \
if it asks for a reminder, your reply is that reminder. If there is nothing worth telling the user, reply only ${SILENCE}.\n\n${reminder.text}`;
    const title = `${label(reminder)}${late}: ${excerpt(reminder.text, 60)}`;
    const task = tasks.start({ parent: chat, kind: "scheduled", title, work: { prompt }, opensNetwork: true });
    if (reminder.tainted) store.sessions.taint(task.id);
    return { last_session: task.id };
  }
}
