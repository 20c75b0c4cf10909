import { chmodSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { AthenaError } from "../base/errors.ts";
import { backUp, readDatabase } from "./backup.ts";
import { Db, explainStorage, isStorageFault } from "./db.ts";

/** "Athn". It tells our files from the Rust Athena's, whose version numbers overlap ours. */
export const APPLICATION_ID = 0x4174686e;
const WAL_LIMIT_BYTES = 16 * 1024 * 1024;

/** The format version of a file that this build can open; any other file is refused. */
export function checkedVersion(db: Db, latest: number): number {
  const { version, application, tables } = db.one<{ version: number; application: number; tables: number }>(
    `SELECT user_version AS version, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS tables
     FROM pragma_user_version, pragma_application_id`,
  );
  if (tables > 0 && application !== APPLICATION_ID) {
    throw new AthenaError(
      "storage",
      "the database is another program's; if it is the Rust Athena's, use `athena import`",
    );
  }
  if (version > latest) {
    throw new AthenaError(
      "storage",
      `the database has format ${version} and this build reads up to ${latest}; use a newer Athena`,
    );
  }
  return version;
}

/** False for a file that is absent or unreadable, of which opening it says more. */
export function isOutdated(path: string, latest: number): boolean {
  try {
    const version = readDatabase(path, (db) => checkedVersion(db, latest));
    return version > 0 && version < latest;
  } catch {
    return false;
  }
}

function migrate(db: Db, path: string, backups: string, migrations: readonly string[]): void {
  db.transaction(() => {
    // Read again under the write lock: another process may have got here first.
    const version = checkedVersion(db, migrations.length);
    if (version === migrations.length) return;
    const copy = join(backups, `before-format-${migrations.length}-${Date.now()}.db`);
    if (version > 0) backUp(path, copy);
    try {
      for (const migration of migrations.slice(version)) db.sqlite.run(migration);
      if (db.get("PRAGMA foreign_key_check"))
        throw new AthenaError("storage", "the database has rows that point at nothing");
    } catch (error) {
      // Nothing has changed, and a service that keeps being restarted would fill the disk with copies.
      rmSync(copy, { force: true });
      throw error;
    }
    db.sqlite.run(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${migrations.length}`);
  });
}

/** Opens or creates the database in the newest format. An older file is first copied into `backups`. */
export function openDatabase(path: string, backups: string, migrations: readonly string[]): Db {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const isNew = !existsSync(path);
  let db: Db | undefined;
  try {
    db = new Db(path);
    if (isNew) chmodSync(path, 0o600);
    const version = checkedVersion(db, migrations.length);
    db.all("PRAGMA journal_mode = WAL");
    db.sqlite.run(
      `PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = ${WAL_LIMIT_BYTES}`,
    );
    if (version < migrations.length) migrate(db, path, backups, migrations);
    db.sqlite.run("PRAGMA foreign_keys = ON");
    return db;
  } catch (error) {
    db?.close();
    const explained = explainStorage(error);
    throw isStorageFault(explained) ? new AthenaError("storage", `${path}: ${explained.message}`) : explained;
  }
}
