// What a bot has taken from its messenger and not yet finished with.
import { DAY } from "../../base/clock.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { Chat } from "./chat.ts";
import type { Said } from "./events.ts";

/** Messengers deliver an event again for up to a day. */
const SEEN_MS = 2 * DAY;
const MAX_PARTS = 100;

export interface Held extends Said {
  id: number;
  sessionId: string;
  /** When it arrived. */
  at: number;
}

export class Journal {
  readonly #db: Db;
  readonly #channel: string;

  constructor(private readonly chat: Chat) {
    this.#db = chat.app.store.db;
    this.#channel = chat.messenger.name;
  }

  /** Notes an event by its key. False if it has been delivered before. */
  firstSight(tx: Tx, key: string): boolean {
    const sql = "INSERT OR IGNORE INTO chat_seen (channel, digest, at) VALUES (?, ?, ?)";
    return tx.run(sql, this.#channel, Bun.SHA256.hash(key, "base64url"), this.chat.app.clock.now()) > 0;
  }

  forgetOld(tx: Tx): void {
    tx.run("DELETE FROM chat_seen WHERE at < ?", this.chat.app.clock.now() - SEEN_MS);
  }

  cursor(): string | undefined {
    return this.#db.get<{ cursor: string }>("SELECT cursor FROM chat_cursors WHERE channel = ?", this.#channel)?.cursor;
  }

  setCursor(tx: Tx, cursor: string): void {
    tx.run("INSERT OR REPLACE INTO chat_cursors (channel, cursor) VALUES (?, ?)", this.#channel, cursor);
  }

  positions(): Array<{ address: string; position: string }> {
    return this.#db.all("SELECT address, position FROM chat_positions WHERE channel = ?", this.#channel);
  }

  setPosition(tx: Tx, address: string, position: string): void {
    const sql = "INSERT OR REPLACE INTO chat_positions (channel, address, user_id, position) VALUES (?, ?, ?, ?)";
    tx.run(sql, this.#channel, address, this.chat.userAt(address).id, position);
  }

  hold(tx: Tx, address: string, sessionId: string, { message, speaker }: Said): void {
    const sql = `INSERT INTO chat_held (channel, address, session_id, message, at, speaker_id, speaker_label)
      VALUES (?, ?, ?, ?, ?, ?, ?)`;
    const [wire, now] = [JSON.stringify(message.wire), this.chat.app.clock.now()];
    tx.run(sql, this.#channel, address, sessionId, wire, now, speaker?.id ?? null, speaker?.label ?? "");
  }

  holdsAny(address: string): boolean {
    const sql = "SELECT 1 FROM chat_held WHERE channel = ? AND address = ?";
    return this.#db.get(sql, this.#channel, address) !== undefined;
  }

  /** The oldest ones, as many as one turn may take. */
  held(address: string): Held[] {
    const sql = `SELECT id, session_id AS sessionId, message AS wire, at, speaker_id AS speakerId, speaker_label AS label
      FROM chat_held WHERE channel = ? AND address = ? ORDER BY id LIMIT ${MAX_PARTS}`;
    return this.#db
      .all<Omit<Held, keyof Said> & { wire: string; speakerId: string | null; label: string }>(
        sql,
        this.#channel,
        address,
      )
      .map(({ wire, speakerId, label, ...row }) => ({
        ...row,
        message: this.chat.adapter.read(JSON.parse(wire)),
        speaker: speakerId === null ? undefined : { id: speakerId, label },
      }));
  }

  holding(): Array<{ address: string }> {
    return this.#db.all("SELECT DISTINCT address FROM chat_held WHERE channel = ?", this.#channel);
  }

  /** Lets go of an address's messages, up to `throughId` or all. False if they were gone already. */
  release(tx: Tx, address: string, throughId = Number.MAX_SAFE_INTEGER): boolean {
    const sql = "DELETE FROM chat_held WHERE channel = ? AND address = ? AND id <= ?";
    return tx.run(sql, this.#channel, address, throughId) > 0;
  }
}
