import * as v from "valibot";
import { type Clock, DAY } from "../base/clock.ts";
import type { Db } from "./db.ts";
import { Output } from "./entries.ts";
import type { Address } from "./inbox.ts";

export interface Outgoing {
  id: number;
  sessionId: string | null;
  address: string;
  output: Output;
  partsSent: number;
  createdAt: number;
}

export class Outbox {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  add({ channel, address }: Address, sessionId: string | null, output: Output): void {
    this.db.run(
      "INSERT INTO outbox (session_id, channel, address, payload, created_at) VALUES (?, ?, ?, ?, ?)",
      sessionId,
      channel,
      address,
      JSON.stringify(output),
      this.clock.now(),
    );
  }

  addresses(channel: string): string[] {
    return this.db
      .all<{ address: string }>("SELECT DISTINCT address FROM outbox WHERE channel = ? AND parked IS NULL", channel)
      .map((row) => row.address);
  }

  next({ channel, address }: Address): Outgoing | undefined {
    const row = this.db.get<Omit<Outgoing, "output"> & { payload: string }>(
      `SELECT id, session_id AS sessionId, address, payload, parts_sent AS partsSent, created_at AS createdAt
       FROM outbox WHERE channel = ? AND address = ? AND parked IS NULL ORDER BY id LIMIT 1`,
      channel,
      address,
    );
    return row && { ...row, output: v.parse(Output, JSON.parse(row.payload)) };
  }

  setPartsSent(id: number, parts: number): void {
    this.db.run("UPDATE outbox SET parts_sent = ? WHERE id = ?", parts, id);
  }

  remove(id: number): void {
    this.db.run("DELETE FROM outbox WHERE id = ?", id);
  }

  park(id: number, reason: string): void {
    this.db.run("UPDATE outbox SET parked = ? WHERE id = ?", reason, id);
  }

  discard({ channel, address }: Address): void {
    this.db.run("DELETE FROM outbox WHERE channel = ? AND address = ?", channel, address);
  }

  /** Puts an address's parked rows back in line, as when a user unblocks the bot. Those over a day old are stale. */
  unpark({ channel, address }: Address): void {
    this.db.run("DELETE FROM outbox WHERE parked IS NOT NULL AND created_at < ?", this.clock.now() - DAY);
    this.db.run("UPDATE outbox SET parked = NULL WHERE channel = ? AND address = ?", channel, address);
  }
}
