// One-time codes, and the Telegram accounts that they have let in.
import { type Clock, DAY, HOUR } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { hashSecret, randomCode } from "../../base/random.ts";
import { excerpt } from "../../base/text.ts";
import type { Store } from "../../store/index.ts";
import { type Identity, type User, userWithId } from "../../store/users.ts";
import { CHANNEL } from "./address.ts";
import { GuestNames } from "./guests.ts";
import type { Account } from "./updates.ts";

export const PAIRING_MS = HOUR;
export const INVITATION_MS = 3 * DAY;
/** About 118 bits. */
const CODE_LENGTH = 24;

export function telegramIdentity(accountId: number): Identity {
  return { transport: CHANNEL, externalId: String(accountId) };
}

export function isListed(allowlist: readonly string[], accountId: number): boolean {
  return allowlist.includes("*") || allowlist.includes(String(accountId));
}

export class Pairing {
  readonly #names: GuestNames;

  constructor(
    private readonly store: Pick<Store, "db" | "users">,
    private readonly clock: Clock,
  ) {
    this.#names = new GuestNames(store);
  }

  /** A code that ties an account to this user. */
  codeFor(user: User): string {
    return this.#issue(user.id, null, PAIRING_MS);
  }

  /** A code that makes a new user. It replaces an earlier invitation of that name. */
  invite(name: string): string {
    this.#names.requireFree(name);
    return this.#issue(null, name, INVITATION_MS);
  }

  #issue(userId: number | null, name: string | null, lastsMs: number): string {
    const { db } = this.store;
    const code = randomCode(CODE_LENGTH);
    const now = this.clock.now();
    db.transaction(() => {
      db.run("DELETE FROM pairing_codes WHERE expires_at <= ?", now);
      const sql = "INSERT OR REPLACE INTO pairing_codes (hash, user_id, name, expires_at) VALUES (?, ?, ?, ?)";
      db.run(sql, hashSecret(code), userId, name, now + lastsMs);
    });
    return code;
  }

  invitations(): Array<{ name: string; expiresAt: number }> {
    const sql = "SELECT name, expires_at AS expiresAt FROM pairing_codes WHERE name IS NOT NULL AND expires_at > ?";
    return this.store.db.all(sql, this.clock.now());
  }

  withdrawInvitation(name: string): boolean {
    return this.store.db.run("DELETE FROM pairing_codes WHERE name = ?", name) > 0;
  }

  /** Undefined for a wrong, used or expired code. Throws, and leaves the code unused, rather than take over an identity. */
  redeem(code: string, account: Account): User | undefined {
    const { db, users } = this.store;
    const identity = telegramIdentity(account.id);
    return db.transaction(() => {
      const [found] = db.all<{ userId: number; name: null } | { userId: null; name: string }>(
        "DELETE FROM pairing_codes WHERE hash = ? AND expires_at > ? RETURNING user_id AS userId, name",
        hashSecret(code),
        this.clock.now(),
      );
      if (!found) return undefined;
      const user = found.name === null ? userWithId(found.userId) : users.findOrCreate(identity);
      if (found.name !== null) {
        if (this.has(account.id)) throw new AthenaError("conflict", "you are in already; that link is for a guest");
        this.#names.give(user, found.name);
      }
      users.link(identity, user);
      // Links that earlier starts printed to a log must not outlive their purpose.
      db.run("DELETE FROM pairing_codes WHERE user_id = ?", user.id);
      const label = excerpt(account.username ? `@${account.username}` : account.first_name, 64);
      db.run(
        "INSERT OR REPLACE INTO telegram_accounts (id, user_id, label) VALUES (?, ?, ?)",
        account.id,
        user.id,
        label,
      );
      return user;
    });
  }

  has(accountId: number): boolean {
    return this.store.db.get("SELECT 1 FROM telegram_accounts WHERE id = ?", accountId) !== undefined;
  }

  /** `label` is the username or first name that the account had when it paired. */
  accounts(): Array<{ id: number; label: string }> {
    return this.store.db.all("SELECT id, label FROM telegram_accounts");
  }

  unpair(accountId: number): void {
    this.store.db.transaction(() => {
      this.store.db.run("DELETE FROM telegram_accounts WHERE id = ?", accountId);
      this.store.users.unlink(telegramIdentity(accountId));
    });
  }
}
