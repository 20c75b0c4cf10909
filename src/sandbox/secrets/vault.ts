// Each user's secrets. Listing them needs no key.
import { notFound } from "../../base/errors.ts";
import { seal, unseal } from "../../base/seal.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { Secret } from "./secret.ts";

export interface SavedSecret extends Secret {
  saved_at: number;
}

/** A value is sealed with this, so that it opens for no other user, name or hosts. */
function labelOf(userId: number, { name, hosts }: Secret): string {
  return `secret ${userId} ${name} ${hosts.join(",")}`;
}

export function sealSecret(home: string, userId: number, secret: Secret, value: string): Promise<Uint8Array> {
  return seal(home, labelOf(userId, secret), value);
}

export class Vault {
  constructor(private readonly db: Db) {}

  list(userId: number): SavedSecret[] {
    const sql = "SELECT name, hosts, saved_at FROM secrets WHERE user_id = ? ORDER BY name";
    return this.db
      .all<{ name: string; hosts: string; saved_at: number }>(sql, userId)
      .map((row) => ({ ...row, hosts: row.hosts.split(",") }));
  }

  named(userId: number, name: string): Secret {
    const all = this.list(userId);
    const secret = all.find((saved) => saved.name === name);
    if (secret) return secret;
    const known = all.map((saved) => saved.name).join(", ") || "none";
    throw notFound(`there is no secret ${name} (the user has: ${known}). secret_request asks the user for one.`);
  }

  /** Replaces one of the same name. */
  save(tx: Tx, userId: number, { name, hosts, saved_at }: SavedSecret, sealed: Uint8Array): void {
    this.remove(tx, userId, name);
    tx.run("INSERT INTO secrets VALUES (?, ?, ?, ?, ?)", userId, name, hosts.join(","), saved_at, sealed);
  }

  /** False if there was none. */
  remove(tx: Tx, userId: number, name: string): boolean {
    const existed = tx.run("DELETE FROM secrets WHERE user_id = ? AND name = ?", userId, name) > 0;
    if (existed) tx.scrub();
    return existed;
  }

  async reveal(home: string, userId: number, secret: Secret): Promise<string> {
    const sql = "SELECT sealed FROM secrets WHERE user_id = ? AND name = ?";
    const row = this.db.get<{ sealed: Uint8Array }>(sql, userId, secret.name);
    const value = row && (await unseal(home, labelOf(userId, secret), row.sealed));
    if (value) return value;
    throw notFound(
      `the secret ${secret.name} cannot be opened with this machine's key, so the user must set it again.`,
    );
  }
}
