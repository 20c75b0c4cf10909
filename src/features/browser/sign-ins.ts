// Saved sign-ins, the sessions that may use them, and the links that make them.
import * as v from "valibot";
import { type Clock, HOUR } from "../../base/clock.ts";
import { hashSecret, randomSecret } from "../../base/random.ts";
import type { Db, Tx } from "../../store/db.ts";

/** What a user is shown of one. */
export const SavedSignIn = v.object({ site: v.string(), saved_at: v.number() });

export interface Link {
  hash: string;
  sessionId: string;
  url: string;
}

/** Whose sign-in it is. It is sealed with this, so that it opens for no other user or site. */
export function labelOf(userId: number, site: string): string {
  return `${userId} ${site}`;
}

export class SignIns {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  list(userId: number): Array<v.InferOutput<typeof SavedSignIn>> {
    return this.db.all("SELECT site, saved_at FROM sign_ins WHERE user_id = ? ORDER BY site", userId);
  }

  /** The id of the user's sign-in to this site, if the session does not have it yet. */
  unused(userId: number, site: string, sessionId: string): number | undefined {
    return this.db.get<{ id: number }>(
      "SELECT id FROM sign_ins WHERE user_id = ? AND site = ? AND id NOT IN (SELECT sign_in_id FROM sign_in_uses WHERE session_id = ?)",
      userId,
      site,
      sessionId,
    )?.id;
  }

  usedBy(sessionId: string): Array<{ id: number; site: string; sealed: Uint8Array }> {
    return this.db.all(
      "SELECT id, site, sealed FROM sign_in_uses JOIN sign_ins ON id = sign_in_id WHERE session_id = ?",
      sessionId,
    );
  }

  allow(tx: Tx, sessionId: string, signInId: number): void {
    tx.run("INSERT OR IGNORE INTO sign_in_uses VALUES (?, ?)", sessionId, signInId);
  }

  /** Gives the sessions that could use it, or undefined if there was none to forget. */
  forget(userId: number, site: string): string[] | undefined {
    return this.db.transaction(() => {
      const users = this.db.all<{ session_id: string }>(
        "SELECT session_id FROM sign_in_uses JOIN sign_ins ON id = sign_in_id WHERE user_id = ? AND site = ?",
        userId,
        site,
      );
      if (this.db.run("DELETE FROM sign_ins WHERE user_id = ? AND site = ?", userId, site) === 0) return undefined;
      this.db.scrub();
      return users.map(({ session_id }) => session_id);
    });
  }

  /** Replaces an earlier sign-in under a new id. It may be for another account, so other sessions must ask again. */
  save(tx: Tx, userId: number, site: string, sealed: Uint8Array): number {
    tx.run("DELETE FROM sign_ins WHERE user_id = ? AND site = ?", userId, site);
    const sql = "INSERT INTO sign_ins (user_id, site, saved_at, sealed) VALUES (?, ?, ?, ?)";
    return tx.insert(sql, userId, site, this.clock.now(), sealed);
  }

  /** Gives its token. */
  addLink(sessionId: string, url: string): string {
    const token = randomSecret();
    const now = this.clock.now();
    this.db.transaction(() => {
      this.db.run("DELETE FROM browser_links WHERE expires_at <= ?", now);
      this.db.run("INSERT INTO browser_links VALUES (?, ?, ?, ?)", hashSecret(token), sessionId, url, now + HOUR);
    });
    return token;
  }

  link(token: string): Link | undefined {
    return this.db.get(
      "SELECT hash, session_id AS sessionId, url FROM browser_links WHERE hash = ? AND expires_at > ?",
      hashSecret(token),
      this.clock.now(),
    );
  }

  /** False if it was already used. */
  useUp(tx: Tx, { hash }: Link): boolean {
    return tx.run("DELETE FROM browser_links WHERE hash = ?", hash) > 0;
  }
}
