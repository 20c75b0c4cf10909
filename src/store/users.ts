import type { Clock } from "../base/clock.ts";
import { AthenaError, invalid } from "../base/errors.ts";
import type { Db, Tx } from "./db.ts";

export interface Identity {
  transport: string;
  externalId: string;
}

export interface User {
  id: number;
  isOwner: boolean;
}

export const OWNER_IDENTITY: Identity = { transport: "cli", externalId: "local" };
export const OWNER: User = { id: 1, isOwner: true };

export function userWithId(id: number): User {
  return { id, isOwner: id === OWNER.id };
}

/** Reads `TRANSPORT:ID`. */
export function parseIdentity(text: string): Identity {
  const [, transport, externalId] = /^([^:]+):(.+)$/.exec(text) ?? [];
  if (!transport || !externalId) throw invalid(`a user is written TRANSPORT:ID, such as http:ann, not "${text}"`);
  return { transport, externalId };
}

export function formatIdentity({ transport, externalId }: Identity): string {
  return `${transport}:${externalId}`;
}

export class Users {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
    private readonly defaultZone: string,
  ) {}

  /** Gives the owner the first id, before anyone else can take it. */
  ensureOwner(): void {
    if (this.find(OWNER_IDENTITY)) return;
    this.db.transaction(() => {
      this.db.run("INSERT OR IGNORE INTO users (id, created_at) VALUES (?, ?)", OWNER.id, this.clock.now());
      this.link(OWNER_IDENTITY, OWNER);
    });
  }

  find({ transport, externalId }: Identity): User | undefined {
    const row = this.db.get<{ id: number }>(
      "SELECT user_id AS id FROM identities WHERE transport = ? AND external_id = ?",
      transport,
      externalId,
    );
    return row && userWithId(row.id);
  }

  findOrCreate(identity: Identity): User {
    return this.find(identity) ?? this.db.transaction(() => this.find(identity) ?? this.#create(identity));
  }

  #create(identity: Identity): User {
    const user = userWithId(this.db.insert("INSERT INTO users (created_at) VALUES (?)", this.clock.now()));
    this.link(identity, user);
    return user;
  }

  /** An identity is never taken from the user who has it. */
  link(identity: Identity, user: User): void {
    this.db.run(
      "INSERT OR IGNORE INTO identities (transport, external_id, user_id, created_at) VALUES (?, ?, ?, ?)",
      identity.transport,
      identity.externalId,
      user.id,
      this.clock.now(),
    );
    if (this.find(identity)?.id !== user.id) {
      throw new AthenaError(
        "already_exists",
        `the identity ${formatIdentity(identity)} already belongs to another user`,
      );
    }
  }

  unlink({ transport, externalId }: Identity): boolean {
    return this.db.run("DELETE FROM identities WHERE transport = ? AND external_id = ?", transport, externalId) > 0;
  }

  /** Takes everything of theirs, tokens included, but not their spend. Delete their sessions first, to stop their runs. */
  delete(user: User): void {
    this.db.run("DELETE FROM users WHERE id = ?", user.id);
  }

  /** Oldest first. */
  identities(user: User): Identity[] {
    return this.db.all(
      "SELECT transport, external_id AS externalId FROM identities WHERE user_id = ? ORDER BY created_at",
      user.id,
    );
  }

  /** The one that they last wrote from, and then the oldest first. */
  identitiesByUse(user: User): Identity[] {
    const sql = `SELECT transport, external_id AS externalId FROM identities WHERE user_id = ?
      ORDER BY is_latest DESC, created_at`;
    return this.db.all(sql, user.id);
  }

  noteUse(tx: Tx, user: User, { transport, externalId }: Identity): void {
    const sql = `UPDATE identities SET is_latest = NOT is_latest
      WHERE user_id = ? AND is_latest <> (transport = ? AND external_id = ?)`;
    tx.run(sql, user.id, transport, externalId);
  }

  makeGroup(tx: Tx, user: User, name: string): void {
    tx.run("UPDATE users SET group_name = ? WHERE id = ?", name, user.id);
  }

  /** Undefined for a person. */
  groupName(user: User): string | undefined {
    const sql = "SELECT group_name AS name FROM users WHERE id = ? AND group_name IS NOT NULL";
    return this.db.get<{ name: string }>(sql, user.id)?.name;
  }

  /** Whatever is shown to a group is shown to people who are not let in. */
  isGroup(user: User): boolean {
    return this.groupName(user) !== undefined;
  }

  all(): User[] {
    return this.db.all<{ id: number }>("SELECT id FROM users ORDER BY id").map(({ id }) => userWithId(id));
  }

  /** The zone that the user named, if they have. */
  chosenZone(user: User): string | undefined {
    return (
      this.db.get<{ timezone: string | null }>("SELECT timezone FROM users WHERE id = ?", user.id)?.timezone ??
      undefined
    );
  }

  zone(user: User): string {
    return this.chosenZone(user) ?? this.defaultZone;
  }

  setZone(user: User, zone: string): void {
    this.db.run("UPDATE users SET timezone = ? WHERE id = ?", zone, user.id);
  }

  hasGrant(user: User, name: string): boolean {
    return this.db.get("SELECT 1 FROM grants WHERE user_id = ? AND name = ?", user.id, name) !== undefined;
  }

  grants(user: User): string[] {
    return this.db.all<{ name: string }>("SELECT name FROM grants WHERE user_id = ?", user.id).map(({ name }) => name);
  }

  grant(user: User, name: string): void {
    this.db.run("INSERT OR IGNORE INTO grants (user_id, name) VALUES (?, ?)", user.id, name);
  }

  revokeGrant(user: User, name: string): boolean {
    return this.db.run("DELETE FROM grants WHERE user_id = ? AND name = ?", user.id, name) > 0;
  }
}
