// One-time links. Each can store the one secret that it names, for the hosts that it names, and can read nothing.
import { type Clock, HOUR } from "../../base/clock.ts";
import { notFound } from "../../base/errors.ts";
import { hashSecret, randomSecret } from "../../base/random.ts";
import type { Secret } from "../../sandbox/secrets/secret.ts";
import type { Db, Tx } from "../../store/db.ts";

export class Links {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  /** Gives its code. */
  add(userId: number, { name, hosts }: Secret): string {
    const code = randomSecret();
    const now = this.clock.now();
    this.db.transaction((tx) => {
      tx.run("DELETE FROM secret_links WHERE expires_at <= ?", now);
      const sql = "INSERT INTO secret_links VALUES (?, ?, ?, ?, ?)";
      tx.run(sql, hashSecret(code), userId, name, hosts.join(","), now + HOUR);
    });
    return code;
  }

  read(code: string): { userId: number; secret: Secret } {
    const sql = "SELECT user_id, name, hosts FROM secret_links WHERE hash = ? AND expires_at > ?";
    const row = this.db.get<{ user_id: number; name: string; hosts: string }>(sql, hashSecret(code), this.clock.now());
    if (!row) throw notFound("this link has expired or has been used; ask for a new one");
    return { userId: row.user_id, secret: { name: row.name, hosts: row.hosts.split(",") } };
  }

  /** Throws if it is no longer good. */
  useUp(tx: Tx, code: string): void {
    this.read(code);
    tx.run("DELETE FROM secret_links WHERE hash = ?", hashSecret(code));
  }
}
