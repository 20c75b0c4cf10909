// A user's training log: what goes into it, and what it says about today.
import { type Clock, HOUR } from "../../base/clock.ts";
import { invalid, notFound } from "../../base/errors.ts";
import { addDays, localDate } from "../../base/time.ts";
import type { Tx } from "../../store/db.ts";
import type { Store } from "../../store/index.ts";
import { Logbook, type Versioned } from "../../store/logbook.ts";
import type { User } from "../../store/users.ts";
import { Lifts } from "./lifts.ts";
import { DEFAULT_ROTATION, OUTSIDE_ROTATION, rotationOf, VO2 } from "./rotation.ts";
import { progression } from "./strength.ts";
import {
  type Block,
  blocksOf,
  type Columns,
  MAX_BLOCKS,
  MAX_SETS,
  nameKey,
  type Stored,
  sessionView,
  toColumns,
  WORKOUT_FIELDS,
  type Workout,
} from "./workout.ts";

/** How long a session that began before midnight still takes sets. */
const LONGEST_SESSION_MS = 3 * HOUR;

/** Sets join their lift's last block, so a superset stays two blocks. */
function withSets(blocks: readonly Block[], added: Block): Block[] {
  const index = blocks.findLastIndex(({ name }) => nameKey(name) === nameKey(added.name));
  const block = blocks[index];
  if (block && block.sets.length + added.sets.length <= MAX_SETS)
    return blocks.with(index, { ...block, sets: [...block.sets, ...added.sets] });
  if (blocks.length >= MAX_BLOCKS)
    throw invalid(`that session has ${MAX_BLOCKS} exercises, the most allowed; log a new one`);
  return [...blocks, added];
}

export class Training {
  readonly book: Logbook<Columns>;
  readonly lifts: Lifts;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    this.book = new Logbook<Columns>(store.db, clock, {
      table: "workouts",
      noun: "workout",
      fields: WORKOUT_FIELDS,
      dateField: "session_date",
    });
    this.lifts = new Lifts(store.db);
  }

  #today(user: User): string {
    return localDate(this.clock.now(), this.store.users.zone(user));
  }

  /** A misspelt day would silently fall outside the rotation. The days of an earlier rotation stay usable. */
  #checkDayType(user: User, dayType: string): void {
    const offered = [...rotationOf(this.store.db, user), ...OUTSIDE_ROTATION];
    if ([...offered, ...DEFAULT_ROTATION].includes(dayType) || this.book.newest(user, "day_type = ?", dayType)) return;
    throw invalid(`day_type must be one of ${offered.join(", ")}; workout_rotation_set changes the days`);
  }

  #indexed(tx: Tx, stored: Stored): object {
    this.lifts.index(tx, stored.id);
    return sessionView(stored);
  }

  log(tx: Tx, user: User, key: string | null | undefined, workout: Workout): object {
    this.#checkDayType(user, workout.day_type);
    const { entry, existed } = this.book.add(user, key, toColumns(workout));
    return { session: this.#indexed(tx, entry), already_existed: existed };
  }

  update(tx: Tx, user: User, target: Versioned, workout: Workout): object {
    this.#checkDayType(user, workout.day_type);
    return this.#indexed(tx, this.book.replace(user, target, toColumns(workout)));
  }

  remove(tx: Tx, user: User, target: Versioned): object {
    return this.#indexed(tx, this.book.remove(user, target));
  }

  /** Today's newest session of a day type, or else the one that is for lifting. */
  #underWay(user: User, today: string, dayType: string | null | undefined): Stored | undefined {
    const since = this.clock.now() - LONGEST_SESSION_MS;
    const days = [localDate(since, this.store.users.zone(user)), today];
    const isCurrent = "session_date BETWEEN ? AND ? AND (session_date = ? OR created_at > ?)";
    const isMeant = dayType ? "day_type = ?" : "day_type <> ? AND (day_type <> 'other' OR exercises <> '[]')";
    return this.book.newest(user, `${isCurrent} AND ${isMeant}`, ...days, today, since, dayType ?? VO2);
  }

  /** Adds to the session that `id` names, or else to the one under way, which it begins if there is none. */
  addSets(
    tx: Tx,
    user: User,
    block: Block,
    { id, day_type }: { id?: number | null; day_type?: string | null },
  ): object {
    const today = this.#today(user);
    const session = id ? this.book.newest(user, "id = ?", id) : this.#underWay(user, today, day_type);
    if (session) {
      const exercises = JSON.stringify(withSets(blocksOf(session), block));
      const target = { id: session.id, expected_version: session.version };
      return this.#indexed(tx, this.book.replace(user, target, { ...session, exercises }));
    }
    if (id) throw notFound(`there is no workout ${id}; leave id out to add to today's`);
    const dayType = day_type ?? this.#place(user, today).next;
    this.#checkDayType(user, dayType);
    const begun = toColumns({ session_date: today, day_type: dayType, notes: null, exercises: [block] });
    return this.#indexed(tx, this.book.add(user, null, begun).entry);
  }

  #newestBefore(user: User, dayType: string, date: string): Stored | undefined {
    return this.book.newest(user, "day_type = ? AND session_date < ?", dayType, date);
  }

  #previous(user: User, dayType: string, date: string): object | null {
    const session = this.#newestBefore(user, dayType, date);
    return session ? sessionView(session, ({ sets }) => ({ progression: progression(sets) })) : null;
  }

  last(user: User, dayType: string, beforeDate = this.#today(user)): object {
    this.#checkDayType(user, dayType);
    return { before_date: beforeDate, session: this.#previous(user, dayType, beforeDate) };
  }

  /** Where the rotation stands. A session of today's does not advance it, so the answer holds all day. */
  #place(user: User, today: string): { rotation: string[]; last: Stored | undefined; next: string } {
    const rotation = rotationOf(this.store.db, user);
    const last = rotation
      .flatMap((dayType) => this.#newestBefore(user, dayType, today) ?? [])
      .sort((a, b) => a.session_date.localeCompare(b.session_date) || a.id - b.id)
      .at(-1);
    const position = last ? rotation.indexOf(last.day_type) + 1 : 0;
    return { rotation, last, next: rotation[position % rotation.length] ?? "" };
  }

  next(user: User): object {
    const today = this.#today(user);
    const { rotation, last, next } = this.#place(user, today);
    const lastVo2 = this.#newestBefore(user, VO2, addDays(today, 1))?.session_date ?? null;
    return {
      today,
      rotation,
      next_day_type: next,
      last_lifting: last ? { session_date: last.session_date, day_type: last.day_type } : null,
      vo2: { due: lastVo2 === null || lastVo2 < addDays(today, -6), last_date: lastVo2 },
      logged_today: this.store.db.all(
        "SELECT id, day_type, version FROM workouts WHERE user_id = ? AND session_date = ? AND deleted_at IS NULL ORDER BY id",
        user.id,
        today,
      ),
      previous: this.#previous(user, next, today),
    };
  }
}
