// What the bot has taken from Telegram and not yet finished with.
import * as v from "valibot";
import { type Clock, DAY } from "../../base/clock.ts";
import type { Db } from "../../store/db.ts";
import { Message } from "./updates.ts";

/** Telegram keeps an update for a day. */
const SEEN_MS = 2 * DAY;
const MAX_PARTS = 100;

export interface Held {
  id: number;
  sessionId: string;
  message: Message;
  /** When it arrived. */
  at: number;
}

export class Journal {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  /** False for a redelivery. Ids are used again, so an update is known by its whole content. */
  firstSight(update: unknown): boolean {
    const digest = Bun.SHA256.hash(JSON.stringify(update), "base64url");
    return this.db.run("INSERT OR IGNORE INTO telegram_seen (digest, at) VALUES (?, ?)", digest, this.clock.now()) > 0;
  }

  /** For finding out whether the disk takes writes. */
  writeSomething(): void {
    this.firstSight(this.clock.newId());
  }

  forgetOld(): void {
    this.db.run("DELETE FROM telegram_seen WHERE at < ?", this.clock.now() - SEEN_MS);
  }

  hold(address: string, sessionId: string, message: Message): void {
    const sql = "INSERT INTO telegram_held (address, session_id, message, at) VALUES (?, ?, ?, ?)";
    this.db.run(sql, address, sessionId, JSON.stringify(message), this.clock.now());
  }

  holdsAny(address: string): boolean {
    return this.db.get("SELECT 1 FROM telegram_held WHERE address = ?", address) !== undefined;
  }

  /** The oldest ones, as many as one turn may take. */
  held(address: string): Held[] {
    const sql =
      "SELECT id, session_id AS sessionId, message, at FROM telegram_held WHERE address = ? ORDER BY id LIMIT ?";
    return this.db
      .all<Omit<Held, "message"> & { message: string }>(sql, address, MAX_PARTS)
      .map((row) => ({ ...row, message: v.parse(Message, JSON.parse(row.message)) }));
  }

  holdingAddresses(): string[] {
    return this.db.all<{ address: string }>("SELECT DISTINCT address FROM telegram_held").map(({ address }) => address);
  }

  /** Lets go of an address's messages, up to `throughId` or all. False if they were gone already. */
  release(address: string, throughId = Number.MAX_SAFE_INTEGER): boolean {
    return this.db.run("DELETE FROM telegram_held WHERE address = ? AND id <= ?", address, throughId) > 0;
  }

  beginCommand(address: string, name: string): number {
    return this.db.insert("INSERT INTO telegram_commands (address, name) VALUES (?, ?)", address, name);
  }

  endCommand(id: number): void {
    this.db.run("DELETE FROM telegram_commands WHERE id = ?", id);
  }

  takeUnansweredCommands(): Array<{ address: string; name: string }> {
    return this.db.all("DELETE FROM telegram_commands RETURNING address, name");
  }
}
