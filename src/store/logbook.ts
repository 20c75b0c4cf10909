// A table of dated entries with safe retries, versions, soft deletion and paging.
import * as v from "valibot";
import type { Clock } from "../base/clock.ts";
import { AthenaError, invalid } from "../base/errors.ts";
import { date, described, id, line, whole } from "../base/fields.ts";
import type { Db } from "./db.ts";
import type { User } from "./users.ts";

export interface Bookkeeping {
  id: number;
  version: number;
  created_at: number;
  updated_at: number;
  deleted_at: number | null;
}

export interface DateRange {
  start_date: string;
  end_date: string;
}

export interface Versioned {
  id: number;
  expected_version: number;
}

export const requestKey = v.nullish(described(line(128), "Reuse only to retry the same entry"));
export const dateRange = { start_date: date, end_date: date };
export const versioned = { id, expected_version: id };

/** What is left out is stored as null. */
export function orNull<T>(schema: v.GenericSchema<T>): v.GenericSchema<T | null | undefined, T | null> {
  return v.nullish(schema, null);
}

export function paging(maxLimit: number): {
  limit: v.GenericSchema<number | null | undefined>;
  before_id: v.GenericSchema<number | null | undefined>;
} {
  return {
    limit: v.nullish(whole(1, maxLimit)),
    before_id: v.nullish(described(id, "next_before_id of the last page")),
  };
}

export function checkRange({ start_date, end_date }: DateRange): void {
  if (start_date > end_date) throw invalid("start_date must not be after end_date");
}

/** Tells a retry from another entry under the same key. */
export function requestHash(values: readonly unknown[]): string {
  return Bun.SHA256.hash(JSON.stringify(values), "hex");
}

interface Shape<Fields> {
  table: string;
  /** What an entry is called in a message. */
  noun: string;
  fields: ReadonlyArray<keyof Fields & string>;
  dateField: keyof Fields & string;
}

export class Logbook<Fields extends Record<keyof Fields, string | number | null>> {
  /** The select list that gives a whole entry. */
  readonly columns: string;

  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
    private readonly shape: Shape<Fields>,
  ) {
    this.columns = ["id", ...shape.fields, "version", "created_at", "updated_at", "deleted_at"].join(", ");
  }

  #values(entry: Fields): Array<string | number | null> {
    return this.shape.fields.map((field) => entry[field]);
  }

  /** A repeated key is compared with the entry as first logged, and gives that entry as it is now, even if removed. */
  add(user: User, key: string | null | undefined, entry: Fields): { entry: Fields & Bookkeeping; existed: boolean } {
    const { table, fields, noun } = this.shape;
    const hash = requestHash(this.#values(entry));
    const earlier = this.db.get<{ id: number; request_hash: string }>(
      `SELECT id, request_hash FROM ${table} WHERE user_id = ? AND request_key = ?`,
      user.id,
      key ?? null,
    );
    if (earlier) {
      if (earlier.request_hash !== hash)
        throw new AthenaError("conflict", `request_key conflicts with a different original ${noun}`);
      return { entry: this.db.one(`SELECT ${this.columns} FROM ${table} WHERE id = ?`, earlier.id), existed: true };
    }
    const now = this.clock.now();
    const values = [user.id, key ?? null, hash, now, now, ...this.#values(entry)];
    const sql = `INSERT INTO ${table} (user_id, request_key, request_hash, created_at, updated_at, ${fields.join(", ")})
      VALUES (${values.map(() => "?").join(", ")}) RETURNING ${this.columns}`;
    return { entry: this.db.one(sql, ...values), existed: false };
  }

  replace(user: User, target: Versioned, entry: Fields): Fields & Bookkeeping {
    return this.#change(user, target, this.shape.fields, this.#values(entry));
  }

  remove(user: User, target: Versioned): Fields & Bookkeeping {
    return this.#change(user, target, ["deleted_at"], [this.clock.now()]);
  }

  #change(
    user: User,
    target: Versioned,
    fields: readonly string[],
    values: Array<string | number | null>,
  ): Fields & Bookkeeping {
    const [changed] = this.db.all<Fields & Bookkeeping>(
      `UPDATE ${this.shape.table} SET ${fields.map((field) => `${field} = ?`).join(", ")}, version = version + 1, updated_at = ?
       WHERE id = ? AND user_id = ? AND version = ? AND deleted_at IS NULL RETURNING ${this.columns}`,
      ...values,
      this.clock.now(),
      target.id,
      user.id,
      target.expected_version,
    );
    if (!changed)
      throw new AthenaError("conflict", "entry missing, deleted, or version conflicts; read it again first");
    return changed;
  }

  /** Newest first. */
  page(
    user: User,
    range: DateRange,
    limit: number,
    beforeId: number | null | undefined,
  ): { entries: Array<Fields & Bookkeeping>; next_before_id: number | null } {
    checkRange(range);
    const { table, dateField } = this.shape;
    const found = this.db.all<Fields & Bookkeeping>(
      `SELECT ${this.columns} FROM ${table} WHERE id IN (
         SELECT id FROM ${table} WHERE user_id = ? AND ${dateField} BETWEEN ? AND ? AND deleted_at IS NULL AND +id < ? ORDER BY +id DESC LIMIT ?
       ) ORDER BY id DESC`,
      user.id,
      range.start_date,
      range.end_date,
      beforeId ?? Number.MAX_SAFE_INTEGER,
      limit + 1,
    );
    const entries = found.slice(0, limit);
    return { entries, next_before_id: found.length > limit ? (entries.at(-1)?.id ?? null) : null };
  }

  /** The entry of the latest date that meets an SQL condition, and of those the last logged. */
  newest(user: User, condition: string, ...params: Array<string | number>): (Fields & Bookkeeping) | undefined {
    const { table, dateField } = this.shape;
    return this.db.get(
      `SELECT ${this.columns} FROM ${table} WHERE user_id = ? AND deleted_at IS NULL AND ${condition}
       ORDER BY ${dateField} DESC, id DESC LIMIT 1`,
      user.id,
      ...params,
    );
  }

  /** The whole log by date, without the removed entries. */
  all(user: User): Array<Fields & Bookkeeping> {
    const { table, dateField } = this.shape;
    const sql = `SELECT ${this.columns} FROM ${table} WHERE user_id = ? AND deleted_at IS NULL ORDER BY ${dateField}, id`;
    return this.db.all(sql, user.id);
  }
}
