import { type Clock, DAY } from "../base/clock.ts";
import type { Db, Tx } from "./db.ts";
import { OWNER } from "./users.ts";

export interface Charge {
  userId: number;
  kind: string;
  model: string;
  tokens: number;
  /** What the provider reported, if it did. */
  costUsd: number | null;
  chargedUsd: number;
}

/** It looks only a day ahead, so that a clock that was once far ahead does not use up the budget until that date. */
const LAST_DAY = `SELECT total(amount) FILTER (WHERE user_id = ?1) / 1e9 AS user,
  total(amount) FILTER (WHERE user_id = ${OWNER.id}) / 1e9 AS owner, total(amount) / 1e9 AS "all"
  FROM spend_minutes WHERE until > ?2 - ${DAY} AND until <= ?2 + ${DAY}`;

/** The ledger. A trigger adds it up by the minute, so checking the budget does not grow with the number of calls. */
export class Spend {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  add(tx: Tx, { userId, kind, model, tokens, costUsd, chargedUsd }: Charge): void {
    tx.run(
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
  lastDay(userId: number): { user: number; owner: number; all: number } {
    return this.db.one(LAST_DAY, userId, this.clock.now());
  }

  /** Every charge of a user, oldest first. */
  of(userId: number): object[] {
    return this.db.all("SELECT kind, model, tokens, cost_usd, at FROM spend WHERE user_id = ? ORDER BY id", userId);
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
  claimWarning(tx: Tx, userId: number): boolean {
    const sql = `UPDATE users SET budget_warned_at = ?1 WHERE id = ?2 AND coalesce(budget_warned_at, 0) <= ?1 - ${DAY}`;
    return tx.run(sql, this.clock.now(), userId) > 0;
  }

  resetWarnings(): void {
    this.db.run("UPDATE users SET budget_warned_at = NULL");
  }

  byModel(userId: number, from: number, before: number): Array<{ model: string; usd: number; estimated_usd: number }> {
    const sql = `SELECT model, total(charged_usd) AS usd, total(charged_usd) FILTER (WHERE cost_usd IS NULL) AS estimated_usd
      FROM spend WHERE at >= ? AND at < ? AND user_id = ? GROUP BY model`;
    return this.db.all(sql, from, before, userId);
  }
}
