// One-time codes, and the accounts that they have let in.
import { type Clock, DAY, HOUR } from "../../base/clock.ts";
import { AthenaError, invalid } from "../../base/errors.ts";
import { hashSecret, randomCode } from "../../base/random.ts";
import { excerpt } from "../../base/text.ts";
import type { Tx } from "../../store/db.ts";
import type { Store } from "../../store/index.ts";
import { type User, userWithId } from "../../store/users.ts";
import type { Account } from "./events.ts";
import { GuestNames } from "./guests.ts";

const PAIRING_MS = HOUR;
export const INVITATION_MS = 3 * DAY;
/** About 118 bits. */
const CODE_LENGTH = 24;

const WORKS_AT = "(channel IS NULL OR channel = ?)";
const TYPED_CODE = new RegExp(`^[A-Z2-9]{${CODE_LENGTH}}$`);

/** The text as a code, if it has the shape of one. */
export function codeIn(text: string): string | undefined {
  return TYPED_CODE.exec(text.trim())?.[0];
}

export class Pairing {
  readonly #names: GuestNames;

  constructor(
    private readonly store: Pick<Store, "db" | "users">,
    private readonly clock: Clock,
  ) {
    this.#names = new GuestNames(store);
  }

  /** A code that ties an account at one messenger to this user. */
  codeFor(user: User, channel: string): string {
    if (this.store.users.isGroup(user)) throw invalid("an account cannot be paired with a group");
    return this.#issue(user.id, null, channel, PAIRING_MS);
  }

  /** A code that makes a new user. It replaces an earlier invitation of that name. */
  invite(name: string): string {
    this.#names.requireFree(name);
    return this.#issue(null, name, null, INVITATION_MS);
  }

  #issue(userId: number | null, name: string | null, channel: string | null, lastsMs: number): string {
    const { db } = this.store;
    const code = randomCode(CODE_LENGTH);
    const now = this.clock.now();
    db.transaction(() => {
      db.run("DELETE FROM pairing_codes WHERE expires_at <= ?", now);
      const sql =
        "INSERT OR REPLACE INTO pairing_codes (hash, user_id, name, channel, expires_at) VALUES (?, ?, ?, ?, ?)";
      db.run(sql, hashSecret(code), userId, name, channel, now + lastsMs);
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

  cancel(code: string): boolean {
    return this.store.db.run("DELETE FROM pairing_codes WHERE hash = ?", hashSecret(code)) > 0;
  }

  /** Undefined for a wrong, used or expired code. Throws, and leaves the code unused, rather than take over an identity. */
  redeem(code: string, channel: string, account: Account): User | undefined {
    const { db, users } = this.store;
    const identity = { transport: channel, externalId: account.id };
    return db.transaction(() => {
      const [found] = db.all<{ userId: number; name: null } | { userId: null; name: string }>(
        `DELETE FROM pairing_codes WHERE hash = ? AND expires_at > ? AND ${WORKS_AT} RETURNING user_id AS userId, name`,
        hashSecret(code),
        this.clock.now(),
        channel,
      );
      if (!found) return undefined;
      const user = found.name === null ? userWithId(found.userId) : users.findOrCreate(identity);
      if (found.name !== null) {
        if (this.has(channel, account.id))
          throw new AthenaError("conflict", "you are in already; that link is for a guest");
        this.#names.give(user, found.name);
      }
      users.link(identity, user);
      // Links that earlier starts printed to a log must not outlive their purpose.
      db.run(`DELETE FROM pairing_codes WHERE user_id = ? AND ${WORKS_AT}`, user.id, channel);
      const sql = "INSERT OR REPLACE INTO chat_accounts (channel, id, user_id, label) VALUES (?, ?, ?, ?)";
      db.run(sql, channel, account.id, user.id, excerpt(account.label, 64));
      return user;
    });
  }

  has(channel: string, accountId: string): boolean {
    const sql = "SELECT 1 FROM chat_accounts WHERE channel = ? AND id = ?";
    return this.store.db.get(sql, channel, accountId) !== undefined;
  }

  /** Each has the label that it had when it paired. */
  accounts(channel: string): Array<Account & { userId: number }> {
    return this.store.db.all("SELECT id, label, user_id AS userId FROM chat_accounts WHERE channel = ?", channel);
  }

  unpair(tx: Tx, channel: string, accountId: string): void {
    tx.run("DELETE FROM chat_accounts WHERE channel = ? AND id = ?", channel, accountId);
    this.store.users.unlink({ transport: channel, externalId: accountId });
  }
}
