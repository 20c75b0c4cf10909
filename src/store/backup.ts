import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { AthenaError, notFound } from "../base/errors.ts";
import { moveDurably } from "../base/files.ts";
import { excerpt } from "../base/text.ts";
import { Db, explainStorage } from "./db.ts";

const LOCK_WAIT_MS = 30_000;

/** Looks at a database without creating, migrating or changing it. */
export function readDatabase<T>(path: string, read: (db: Db) => T): T {
  if (!existsSync(path)) throw notFound(`there is no database at ${path}`);
  let db: Db | undefined;
  try {
    db = new Db(path, { readonly: true, patienceMs: LOCK_WAIT_MS });
    return read(db);
  } catch (error) {
    throw explainStorage(error);
  } finally {
    db?.close();
  }
}

/** Reads every page and compares each index with its table. Taking, examining and restoring a backup all make this check. */
export function checkIntegrity(db: Db): void {
  const [verdict] = Object.values(db.one<Record<string, string>>("PRAGMA integrity_check(1)"));
  if (verdict !== "ok") throw new AthenaError("storage", `the database is damaged: ${excerpt(verdict ?? "", 200)}`);
}

function forgetProcesses(path: string): void {
  using db = new Database(path);
  if (db.query("SELECT 1 FROM sqlite_schema WHERE name = 'processes'").get())
    db.run("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; DELETE FROM processes");
}

/** Copies a consistent snapshot of a live database to a new file and reads it back. It never migrates the source, and never leaves part of a copy. */
export function backUp(source: string, destination: string): void {
  if (existsSync(destination)) throw new AthenaError("already_exists", `${destination} already exists`);
  const partial = `${destination}.${process.pid}.partial`;
  try {
    readDatabase(source, (db) => {
      mkdirSync(dirname(destination), { recursive: true, mode: 0o700 });
      writeFileSync(partial, "", { mode: 0o600 });
      db.run("VACUUM INTO ?", partial);
    });
    readDatabase(partial, checkIntegrity);
    forgetProcesses(partial);
    moveDurably(partial, destination);
  } finally {
    for (const suffix of ["", "-journal"]) rmSync(partial + suffix, { force: true });
  }
}

export interface Contents {
  sessions: number;
  messages: number;
  lastUsedAt: number | null;
  /** The same in all of one installation's backups. */
  installation: string | null;
}

export function contentsOf(db: Db): Contents {
  return db.one(
    `SELECT count(name) AS sessions, min(total(message_count), (SELECT count(*) FROM messages)) AS messages,
       max(updated_at) AS lastUsedAt, (SELECT value FROM settings WHERE name = 'install_secret') AS installation
     FROM sessions`,
  );
}

/** Zero if the database is missing or cannot be read. */
export function lastUserId(database: string): number {
  try {
    const sql = "SELECT seq FROM sqlite_sequence WHERE name = 'users'";
    return readDatabase(database, (db) => db.get<{ seq: number }>(sql)?.seq ?? 0);
  } catch {
    return 0;
  }
}

/** No new user of that database gets an id up to `last`. */
export function skipUserIds(database: string, last: number): void {
  using db = new Database(database);
  db.run("UPDATE sqlite_sequence SET seq = ?1 WHERE name = 'users' AND seq < ?1", [last]);
}
