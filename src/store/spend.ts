import { type Clock, DAY, MINUTE } from "../base/clock.ts";
import type { Db } from "./db.ts";

export interface Charge {
  userId: number;
  kind: string;
  model: string;
  tokens: number;
  /** What the provider reported, if it did. */
  costUsd: number | null;
  chargedUsd: number;
}

/** The ledger. Totals are kept in memory and topped up from new rows, so checking one does not grow with the day's traffic. */
export class Spend {
  #byUser = new Map<number, number>();
  #all = 0;
  #lastId = 0;
  #summedAt = -Infinity;

  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  add({ userId, kind, model, tokens, costUsd, chargedUsd }: Charge): void {
    this.db.run(
      "INSERT INTO spend (user_id, kind, model, tokens, cost_usd, charged_usd, at) VALUES (?, ?, ?, ?, ?, ?, ?)",
      userId,
      kind,
      model,
      tokens,
      costUsd,
      chargedUsd,
      this.clock.now(),
    );
  }

  /** Dollars charged in the last 24 hours. A charge leaves the total up to a minute late, never early. */
  lastDay(userId: number): { user: number; all: number } {
    const now = this.clock.now();
    if (Math.abs(now - this.#summedAt) >= MINUTE) this.#sumAfresh(now);
    const added = this.db.all<{ id: number; user: number; usd: number }>(
      "SELECT id, user_id AS user, charged_usd AS usd FROM spend WHERE id > ? ORDER BY id",
      this.#lastId,
    );
    for (const { id, user, usd } of added) {
      this.#count(user, usd);
      this.#lastId = id;
    }
    return { user: this.#byUser.get(userId) ?? 0, all: this.#all };
  }

  #sumAfresh(now: number): void {
    this.#byUser.clear();
    this.#all = 0;
    this.#summedAt = now;
    this.#lastId = this.db.one<{ id: number }>("SELECT coalesce(max(id), 0) AS id FROM spend").id;
    const totals = this.db.all<{ user: number; usd: number }>(
      "SELECT user_id AS user, total(charged_usd) AS usd FROM spend INDEXED BY spend_by_time WHERE at > ? AND at < ? AND id <= ? GROUP BY user_id",
      now - DAY,
      // What was charged while the clock was far ahead must not use up the budget until that date comes.
      now + DAY,
      this.#lastId,
    );
    for (const { user, usd } of totals) this.#count(user, usd);
  }

  #count(userId: number, usd: number): void {
    this.#byUser.set(userId, (this.#byUser.get(userId) ?? 0) + usd);
    this.#all += usd;
  }

  /** Whether any of the last day's charges, of one user or of all, is an estimate. */
  hasEstimates(userId?: number): boolean {
    const sql =
      "SELECT 1 FROM spend WHERE at > ? AND cost_usd IS NULL AND charged_usd > 0 AND user_id = coalesce(?, user_id)";
    return this.db.get(sql, this.clock.now() - DAY, userId ?? null) !== undefined;
  }

  /** The models of the latest few hundred turns, last used first. */
  recentModels(): string[] {
    return this.db
      .all<{ model: string }>(
        "SELECT model FROM (SELECT id, kind, model FROM spend ORDER BY id DESC LIMIT 500) WHERE kind = 'model' GROUP BY model ORDER BY max(id) DESC LIMIT 5",
      )
      .map(({ model }) => model);
  }

  /** True at most once a day for each user. */
  claimWarning(userId: number): boolean {
    const now = this.clock.now();
    return (
      this.db.run(
        "UPDATE users SET budget_warned_at = ? WHERE id = ? AND coalesce(budget_warned_at, 0) <= ?",
        now,
        userId,
        now - DAY,
      ) > 0
    );
  }

  resetWarnings(): void {
    this.db.run("UPDATE users SET budget_warned_at = NULL");
  }
}
