// The reminders table, and the limits on what each user may keep in it.

import * as v from "valibot";
import { type Clock, DAY } from "../../base/clock.ts";
import { AthenaError, notFound } from "../../base/errors.ts";
import { type Reach, storedReach } from "../../base/reach.ts";
import type { Peers } from "../../engine/peers.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import { Recurrence } from "./recurrence.ts";

/** Announced to every process when a reminder may be due sooner than it thought. */
export const REMINDERS_CHANGED = "reminders";

const MAX_LIVE = 50;
const MAX_LIVE_TASKS = 10;
const MAX_CREATED_DAILY = 100;
const FAILED_LISTED_MS = 7 * DAY;
const ENDED_KEPT_MS = 30 * DAY;

export const Kind = v.picklist(["notify", "agent_task"]);
export type Kind = v.InferOutput<typeof Kind>;
export const Status = v.picklist(["active", "paused", "done", "cancelled", "failed"]);

/** The SQL files explain the columns. */
export interface Reminder {
  id: number;
  user_id: number;
  kind: Kind;
  text: string;
  recurrence: string | null;
  status: v.InferOutput<typeof Status>;
  next_run_at: number | null;
  again_at: number | null;
  due_at: number | null;
  tainted: 0 | 1;
  set_in: string | null;
  reach: string | null;
  last_session: string | null;
  failures: number;
  last_error: string | null;
}

export type Statuses = ReadonlyArray<Reminder["status"]>;
export type Changes = Partial<Omit<Reminder, "id" | "user_id" | "kind" | "due_at">>;

export function recurrenceOf({ recurrence }: Reminder): Recurrence | null {
  return recurrence === null ? null : v.parse(Recurrence, JSON.parse(recurrence));
}

/** Null for a task that was approved for the whole internet. */
export function reachOfTask({ reach }: Reminder): Reach | null {
  return reach === null ? null : storedReach(reach);
}

export class ReminderTable {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
    private readonly peers: Peers,
  ) {}

  refuseIfFull(user: User, kind: Kind): void {
    const { live, tasks, recent } = this.db.one<{ live: number; tasks: number; recent: number }>(
      `SELECT total(is_live) AS live, total(is_live AND kind = 'agent_task') AS tasks, total(created_at > ?) AS recent
       FROM (SELECT kind, created_at, status IN ('active', 'paused') AS is_live FROM reminders WHERE user_id = ?)`,
      this.clock.now() - DAY,
      user.id,
    );
    const refusal =
      (live >= MAX_LIVE && `the user has ${MAX_LIVE} reminders, the most allowed; cancel one first`) ||
      (kind === "agent_task" &&
        tasks >= MAX_LIVE_TASKS &&
        `the user has ${MAX_LIVE_TASKS} scheduled tasks, the most allowed; cancel one first`) ||
      (recent >= MAX_CREATED_DAILY &&
        `${MAX_CREATED_DAILY} reminders were created in the last 24 hours, the most allowed; try again tomorrow`);
    if (refusal) throw new AthenaError("limit", refusal);
  }

  add(
    tx: Tx,
    user: User,
    kind: Kind,
    fields: Pick<Reminder, "text" | "recurrence" | "next_run_at" | "tainted"> &
      Partial<Pick<Reminder, "set_in" | "reach">>,
  ): Reminder {
    const now = this.clock.now();
    this.refuseIfFull(user, kind);
    tx.run(
      "DELETE FROM reminders WHERE user_id = ? AND status IN ('done', 'cancelled', 'failed') AND updated_at < ?",
      user.id,
      now - ENDED_KEPT_MS,
    );
    this.peers.wake(REMINDERS_CHANGED);
    return tx.one(
      `INSERT INTO reminders (user_id, kind, text, recurrence, next_run_at, tainted, set_in, reach, status, created_at, updated_at)
       VALUES ($user_id, $kind, $text, $recurrence, $next_run_at, $tainted, $set_in, $reach, 'active', $now, $now) RETURNING *`,
      { set_in: null, reach: null, ...fields, user_id: user.id, kind, now },
    );
  }

  change(tx: Tx, { id, due_at, status }: Reminder, changes: Changes): Reminder {
    const assignments = Object.keys(changes).map((column) => `${column} = ?, `);
    const changed = tx.one<Reminder>(
      `UPDATE reminders SET ${assignments.join("")}updated_at = ? WHERE id = ? RETURNING *`,
      ...Object.values(changes),
      this.clock.now(),
      id,
    );
    const isSooner = status !== "active" || (changed.due_at ?? Infinity) < (due_at ?? Infinity);
    if (changed.status === "active" && isSooner) this.peers.wake(REMINDERS_CHANGED);
    return changed;
  }

  /** Another user's reminder looks exactly like one that does not exist. */
  owned(user: User, id: number, statuses: Statuses): Reminder {
    const reminder = this.db.get<Reminder>("SELECT * FROM reminders WHERE id = ? AND user_id = ?", id, user.id);
    if (!reminder)
      throw notFound(`there is no reminder #${id}; list the reminders to find the right one, then try again`);
    if (!statuses.includes(reminder.status)) throw notFound(`reminder #${id} is ${reminder.status}`);
    return reminder;
  }

  /** Active ones soonest first, then the paused and the recently failed. */
  listed(user: User): Reminder[] {
    return this.db.all(
      `SELECT * FROM reminders WHERE user_id = ? AND (status IN ('active', 'paused') OR (status = 'failed' AND updated_at > ?))
       ORDER BY status <> 'active', due_at, id`,
      user.id,
      this.clock.now() - FAILED_LISTED_MS,
    );
  }

  runningIn(sessionId: string): Reminder | undefined {
    return this.db.get("SELECT * FROM reminders WHERE last_session = ?", sessionId);
  }

  /** Of all users, longest overdue first. */
  due(limit: number): Reminder[] {
    const sql = "SELECT * FROM reminders WHERE status = 'active' AND due_at <= ? ORDER BY due_at LIMIT ?";
    return this.db.all(sql, this.clock.now(), limit);
  }

  /** Repeats that were last changed over a day from now, which means that the clock was wrong then. */
  fromTheFuture(): Reminder[] {
    const sql = "SELECT * FROM reminders WHERE status = 'active' AND recurrence IS NOT NULL AND updated_at > ?";
    return this.db.all(sql, this.clock.now() + DAY);
  }

  /** When the first active reminder of any user is due. */
  soonest(): number | null {
    return this.db.one<{ at: number | null }>("SELECT min(due_at) AS at FROM reminders WHERE status = 'active'").at;
  }
}
