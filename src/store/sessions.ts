import { type Clock, HOUR } from "../base/clock.ts";
import { AthenaError, invalid, notFound } from "../base/errors.ts";
import type { Reach } from "../base/reach.ts";
import type { Db } from "./db.ts";
import type { Effort } from "./entries.ts";
import type { Address } from "./inbox.ts";
import type { User } from "./users.ts";

/** A `chat` has a name, a `scratch` session is thrown away after use, and the rest are children of a chat. */
/** `scratch` lasts for one request. So does `plain`, in which no feature takes part. */
export type SessionKind = "chat" | "scratch" | "plain" | "task" | "scheduled" | "job";

export interface Session {
  id: string;
  userId: number;
  kind: SessionKind;
  /** A chat's name, or what a child session was started for. */
  name: string;
  parentId: string | null;
  /** It has read someone else's text. */
  tainted: 0 | 1;
  /** The user opened the whole internet to it, in spite of that, until this time. */
  openUntil: number;
  /** In a task, the sites and secrets that its card listed, as JSON. It has no others, tainted or not. */
  reach: string | null;
  /** Its own choices, over those of the installation. */
  model: string | null;
  effort: Effort | null;
  nextSeq: number;
  messages: number;
  revision: number;
  createdAt: number;
  updatedAt: number;
}

export const DEFAULT_SESSION = "default";
const MAX_NAME_BYTES = 200;
const MAX_CHATS = 10_000;

const COLUMNS = `id, user_id AS userId, kind, coalesce(name, title, '') AS name, parent_id AS parentId, tainted,
  open_until AS openUntil, reach, model, effort, next_seq AS nextSeq, message_count AS messages, revision, created_at AS createdAt, updated_at AS updatedAt`;
const BY_ID = `SELECT ${COLUMNS} FROM sessions WHERE id = ?`;

function cleanName(given: string): string {
  const name = given.trim().toWellFormed().normalize();
  if (name === "") throw invalid("a session's name must not be empty");
  if (/\p{Cc}/u.test(name)) throw invalid("a session's name must fit on one line");
  if (Buffer.byteLength(name) > MAX_NAME_BYTES)
    throw invalid(`a session's name must be at most ${MAX_NAME_BYTES} bytes`);
  return name;
}

export class Sessions {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  find(id: string): Session | undefined {
    return this.db.get(BY_ID, id);
  }

  /** Another user's session looks exactly like one that does not exist. */
  owned(user: User, id: string): Session {
    const session = this.find(id);
    if (session?.userId !== user.id) throw notFound("no such session");
    return session;
  }

  named(user: User, name: string): Session | undefined {
    return this.db.get(
      `SELECT ${COLUMNS} FROM sessions WHERE user_id = ? AND sessions.name = ?`,
      user.id,
      cleanName(name),
    );
  }

  /** The user's chats, by name. */
  list(user: User): Session[] {
    return this.db.all(
      `SELECT ${COLUMNS} FROM sessions WHERE user_id = ? AND sessions.name IS NOT NULL ORDER BY sessions.name`,
      user.id,
    );
  }

  children(parentId: string): Session[] {
    return this.db.all(`SELECT ${COLUMNS} FROM sessions WHERE parent_id = ? ORDER BY created_at`, parentId);
  }

  create(user: User, name: string): Session {
    return this.db.transaction(() => {
      this.#refuseTaken(user, name);
      // Unprompted output must always have a place to go.
      if (name !== DEFAULT_SESSION) this.#refuseIfFull(user);
      return this.#insert(user.id, "chat", cleanName(name), null, null);
    });
  }

  open(user: User, name: string): Session {
    return this.named(user, name) ?? this.db.transaction(() => this.named(user, name) ?? this.create(user, name));
  }

  createScratch(user: User, kind: "scratch" | "plain" = "scratch"): Session {
    return this.#insert(user.id, kind, null, null, null);
  }

  /** A child starts with its parent's taint and choice of model, and with the network as open as its parent's. */
  createChild(parent: Session, kind: SessionKind, title: string): Session {
    const child = this.#insert(parent.userId, kind, null, parent.id, title);
    return this.db.one(
      `UPDATE sessions SET (tainted, open_until, model, effort) = (SELECT tainted, open_until, model, effort FROM sessions WHERE id = ?) WHERE id = ? RETURNING ${COLUMNS}`,
      parent.id,
      child.id,
    );
  }

  #insert(
    userId: number,
    kind: SessionKind,
    name: string | null,
    parentId: string | null,
    title: string | null,
  ): Session {
    return this.db.one(
      `INSERT INTO sessions (id, user_id, kind, name, parent_id, title, created_at, updated_at)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7) RETURNING ${COLUMNS}`,
      this.clock.newId(),
      userId,
      kind,
      name,
      parentId,
      title,
      this.clock.now(),
    );
  }

  #refuseIfFull(user: User): void {
    const sql = "SELECT count(name) AS chats FROM sessions WHERE user_id = ?";
    if (this.db.one<{ chats: number }>(sql, user.id).chats >= MAX_CHATS)
      throw new AthenaError("limit", `you have ${MAX_CHATS} sessions, the most allowed; delete one first`);
  }

  #refuseTaken(user: User, name: string): void {
    if (this.named(user, name))
      throw new AthenaError("already_exists", `you already have a session named "${cleanName(name)}"`);
  }

  rename(user: User, id: string, name: string): Session {
    return this.db.transaction(() => {
      const session = this.owned(user, id);
      if (session.kind !== "chat") throw invalid("only a chat has a name");
      if (session.name !== cleanName(name)) this.#refuseTaken(user, name);
      this.db.run("UPDATE sessions SET name = ? WHERE id = ?", cleanName(name), id);
      return this.owned(user, id);
    });
  }

  /** Its messages, runs and files are left to the sweeper. `Deletion.session` also stops its runs. */
  delete(id: string): void {
    this.db.run("DELETE FROM sessions WHERE id = ?", id);
  }

  /** The chat that the user last picked, which is where unprompted output goes. */
  current(user: User): Session {
    const picked = this.db.get<Session>(
      `SELECT ${COLUMNS} FROM sessions WHERE id = (SELECT current_session FROM users WHERE id = ?)`,
      user.id,
    );
    return picked ?? this.open(user, DEFAULT_SESSION);
  }

  select(session: Session): void {
    this.db.run("UPDATE users SET current_session = ? WHERE id = ?", session.id, session.userId);
  }

  /** The session that a topic or thread is in. Any other address has none of its own. */
  at({ channel, address }: Address): Session | undefined {
    const sql =
      "SELECT session_id AS id FROM thread_sessions WHERE channel = ? AND address = ? ORDER BY thread_sessions.id DESC";
    const row = this.db.get<{ id: string }>(sql, channel, address);
    return row && this.find(row.id);
  }

  /** The topic or thread that a session belongs to, and so where its unprompted output goes. */
  threadOf(id: string): Address | undefined {
    return this.db.get("SELECT channel, address FROM thread_sessions WHERE session_id = ?", id);
  }

  /** Puts a topic or thread in this session. Those that it was in before still belong to it. */
  bind({ id }: Session, { channel, address }: Address): void {
    const sql = "INSERT OR REPLACE INTO thread_sessions (session_id, channel, address) VALUES (?, ?, ?)";
    this.db.run(sql, id, channel, address);
  }

  selectIfNone(user: User, id: string): void {
    this.db.run("UPDATE users SET current_session = coalesce(current_session, ?) WHERE id = ?", id, user.id);
  }

  /** Null goes back to the installation's. */
  setModel(id: string, model: string | null): void {
    this.db.run("UPDATE sessions SET model = ? WHERE id = ?", model, id);
  }

  clearModels(): void {
    this.db.run("UPDATE sessions SET model = NULL WHERE model IS NOT NULL");
  }

  setEffort(id: string, effort: Effort | null): void {
    this.db.run("UPDATE sessions SET effort = ? WHERE id = ?", effort, id);
  }

  taint(id: string): void {
    this.db.run("UPDATE sessions SET tainted = 1 WHERE id = ? AND NOT tainted", id);
  }

  openNetwork(id: string, until = this.clock.now() + HOUR): void {
    this.db.run("UPDATE sessions SET open_until = ? WHERE id = ?", until, id);
  }

  closeNetwork(id: string): void {
    this.openNetwork(id, 0);
  }

  isOpen({ openUntil }: Session): boolean {
    return openUntil > this.clock.now();
  }

  /** The user's sessions to which the whole internet is open. */
  opened(user: User): Session[] {
    return this.db.all(
      `SELECT ${COLUMNS} FROM sessions WHERE user_id = ? AND open_until > ?`,
      user.id,
      this.clock.now(),
    );
  }

  /** Leaves a task these sites and secrets, and nothing that it had from its chat. */
  confine(id: string, reach: Reach): void {
    this.db.run("UPDATE sessions SET reach = ?, open_until = 0 WHERE id = ?", JSON.stringify(reach), id);
  }
}
