// What a reminder does when it runs. The run and its record are one transaction, which is why it happens
// exactly once, however many processes are watching and whenever one dies.

import { DAY, MINUTE } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { NO_REACH } from "../../base/reach.ts";
import { excerpt } from "../../base/text.ts";
import { formatLocal } from "../../base/time.ts";
import type { Tx } from "../../store/db.ts";
import type { Button } from "../../store/entries.ts";
import type { RunRecord } from "../../store/runs.ts";
import type { Session } from "../../store/sessions.ts";
import { MAX_RUNNING_TASKS, runningTasks, scheduledSessions } from "../../store/tasks.ts";
import { userWithId } from "../../store/users.ts";
import type { App } from "../app.ts";
import { nextRun } from "./recurrence.ts";
import { type Changes, type Reminder, type ReminderTable, reachOfTask, recurrenceOf } from "./table.ts";
import { button, label, OUTSIDE_TEXT } from "./views.ts";

export const MAX_TASK_RUNS_DAILY = 20;
const LATE_MS = 5 * MINUTE;
const FAILURES_BEFORE_PAUSE = 3;
const SESSIONS_KEPT_MS = 7 * DAY;
/** A task that cannot start yet tries again when another ends, and this often in case that one was deleted instead. */
const RETRY_MS = MINUTE;
/** A task's whole reply when it has nothing to report. */
const SILENCE = "NOTHING_TO_REPORT";

export function isSilence(reply: string): boolean {
  return reply.replace(/[^\w\p{L}]/gu, "") === SILENCE;
}

/** Why a task cannot start now. A temporary obstacle goes when another task ends, so the run waits and is not skipped. */
type Obstacle = { reason: string; isTemporary?: true };

export type FiringNeeds = Pick<App, "store" | "delivery" | "budget" | "deletion" | "tasks" | "clock">;

export class Firing {
  constructor(
    private readonly app: FiringNeeds,
    private readonly table: ReminderTable,
  ) {}

  /** Runs a due reminder once, however many runs were missed, and schedules its next run. */
  fire(tx: Tx, reminder: Reminder): void {
    const { store, clock } = this.app;
    const now = clock.now();
    const rule = recurrenceOf(reminder);
    let { next_run_at } = reminder;
    if (next_run_at !== null && next_run_at <= now)
      next_run_at = rule && nextRun(rule, now, store.users.zone(userWithId(reminder.user_id)));
    const obstacle = this.#obstacle(tx, reminder);
    if (!obstacle) {
      const laterSnooze = reminder.kind === "notify" && (reminder.again_at ?? 0) > now ? reminder.again_at : null;
      const status = next_run_at === null && laterSnooze === null ? "done" : "active";
      const ran = this.#run(tx, reminder, reminder.due_at ?? now);
      this.table.change(tx, reminder, { next_run_at, again_at: laterSnooze, status, ...ran });
    } else if (obstacle.isTemporary) this.table.change(tx, reminder, { next_run_at, again_at: now + RETRY_MS });
    else if (!rule) this.pause(tx, reminder, obstacle.reason);
    else {
      // The user is told of the first run that is skipped for this reason, and not of those that follow.
      if (reminder.last_error !== obstacle.reason) this.#tell(reminder, `is being skipped. ${obstacle.reason}`);
      this.table.change(tx, reminder, { next_run_at, again_at: null, last_error: obstacle.reason });
    }
  }

  /** A repeating reminder keeps its schedule. For a one-off, this is its one run. */
  runNow(tx: Tx, reminder: Reminder): Reminder {
    const obstacle = this.#obstacle(tx, reminder);
    if (obstacle) throw new AthenaError("limit", obstacle.reason);
    const ending: Changes = reminder.recurrence === null ? { status: "done", next_run_at: null } : {};
    const ran = this.#run(tx, reminder, this.app.clock.now());
    return this.table.change(tx, reminder, { again_at: null, ...ending, ...ran });
  }

  pause(tx: Tx, reminder: Reminder, reason: string): void {
    this.table.change(tx, reminder, { status: "paused", last_error: reason });
    this.#tell(reminder, `is paused. ${reason} /reminders resume ${reminder.id} starts it again.`, [
      button("Resume", "resume", reminder),
    ]);
  }

  /** Counts a scheduled task's failures, and wakes the user's tasks that were waiting for one to end. */
  onTaskEnd(tx: Tx, run: Pick<RunRecord, "status" | "error">, session: Session): void {
    const reminder = this.table.runningIn(session.id);
    if (reminder && run.status === "ok") this.table.change(tx, reminder, { failures: 0, last_error: null });
    else if (reminder && run.status !== "stopped")
      this.#countFailure(tx, reminder, run.error ?? "It stopped at a limit.");
    for (const other of this.table.listed(userWithId(session.userId)))
      if (other.kind === "agent_task" && other.again_at !== null)
        this.table.change(tx, other, { again_at: this.app.clock.now() });
  }

  #countFailure(tx: Tx, before: Reminder, last_error: string): void {
    const status = before.status === "done" ? "failed" : before.status;
    const reminder = this.table.change(tx, before, { status, last_error, failures: before.failures + 1 });
    if (status === "active" && reminder.failures >= FAILURES_BEFORE_PAUSE)
      this.pause(tx, reminder, `It failed ${reminder.failures} times in a row.`);
  }

  /** The session that its topic or thread is in now, or else the user's current one. */
  #chatOf({ set_in, user_id }: Reminder): Session {
    const { sessions } = this.app.store;
    const thread = set_in === null ? undefined : sessions.threadOf(set_in);
    return (thread && sessions.at(thread)) ?? sessions.current(userWithId(user_id));
  }

  #tell(reminder: Reminder, news: string, buttons?: Button[]): void {
    this.app.delivery.post(this.#chatOf(reminder), { text: `${label(reminder)} ${news}`, buttons });
  }

  #obstacle(tx: Tx, { kind, user_id, last_session }: Reminder): Obstacle | undefined {
    if (kind === "notify") return undefined;
    const { store, budget, clock } = this.app;
    const user = userWithId(user_id);
    if (last_session && store.runs.live(last_session))
      return { reason: "Its last run is still going.", isTemporary: true };
    if (runningTasks(store.db, user) >= MAX_RUNNING_TASKS)
      return { reason: `${MAX_RUNNING_TASKS} tasks are already running.`, isTemporary: true };
    const recent = scheduledSessions(tx, user).filter(({ created_at }) => created_at > clock.now() - DAY);
    if (recent.length >= MAX_TASK_RUNS_DAILY)
      return { reason: `At most ${MAX_TASK_RUNS_DAILY} scheduled tasks run in any 24 hours.` };
    const refusal = budget.refusal(user);
    return refusal ? { reason: refusal } : undefined;
  }

  #run(tx: Tx, reminder: Reminder, dueAt: number): Changes {
    const { store, delivery, deletion, tasks, clock } = this.app;
    const user = userWithId(reminder.user_id);
    const chat = this.#chatOf(reminder);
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
    for (const { id, created_at } of scheduledSessions(tx, user))
      if (created_at <= clock.now() - SESSIONS_KEPT_MS) deletion.session(user, id);
    const prompt = `${label(reminder)}, which the user approved, is due${late}. Do it now, and schedule nothing: \
if it asks for a reminder, your reply is that reminder. If there is nothing worth telling the user, reply only ${SILENCE}.\n\n${reminder.text}`;
    const title = `${label(reminder)}${late}: ${excerpt(reminder.text, 60)}`;
    const reach = reachOfTask(reminder);
    const task = tasks.start({ parent: chat, kind: "scheduled", title, work: { prompt }, reach: reach ?? NO_REACH });
    if (!reach) store.sessions.openNetwork(task.id, Number.MAX_SAFE_INTEGER);
    if (reminder.tainted) store.sessions.taint(task.id);
    return { last_session: task.id };
  }
}
