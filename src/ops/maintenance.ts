// An upgrade or a restore has the database to itself. Two files beside it make that safe to interrupt:
// `.lock`, which the kernel unlocks when its holder dies, and `.restore`, which replaces the database
// before anyone opens it again.
import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { AthenaError, systemCode } from "../base/errors.ts";
import { flushToDisk, moveDurably } from "../base/files.ts";
import { Db, isLocked } from "../store/db.ts";

const LOCK_WAIT_MS = 1000;
const PAGES_PER_STEP = 10_000;
const OVERWRITE_TRIES = 3;

export function pendingRestore(database: string): string {
  return `${database}.restore`;
}

/** On disk before it returns, or a power cut could bring the restore back over newer messages. */
export function dropRestore(database: string): void {
  rmSync(pendingRestore(database), { force: true });
  flushToDisk(dirname(database));
}

/** Whether another program keeps the write lock for longer than a commit waits. */
export function staysLocked(database: string): boolean {
  if (!existsSync(database)) return false;
  let db: Db | undefined;
  try {
    db = new Db(database);
    db.run("BEGIN IMMEDIATE");
    return false;
  } catch (error) {
    return isLocked(error);
  } finally {
    db?.close();
  }
}

/**
 * One ordinary transaction, which a replicator such as Litestream follows. A swapped file would corrupt its replica.
 * False if SQLite cannot write to the file.
 */
async function overwritePages(source: string, database: string): Promise<boolean> {
  const { backup, DatabaseSync } = await import("node:sqlite");
  for (let tries = 0; tries < OVERWRITE_TRIES; tries++) {
    try {
      using copy = new DatabaseSync(source, { readOnly: true });
      await backup(copy, database, { rate: PAGES_PER_STEP });
      return true;
    } catch {
      // `backup` neither waits for a lock nor says that it met one.
      if (staysLocked(database))
        throw new AthenaError(
          "storage",
          "the database is locked by another program; close that, and Athena's next command puts the backup in place",
        );
    }
  }
  return false;
}

/** The log goes first, since SQLite would replay it into the wrong file. */
function swapFile(source: string, database: string): void {
  for (const suffix of ["-wal", "-shm"]) rmSync(database + suffix, { force: true });
  flushToDisk(dirname(database));
  moveDurably(source, database);
}

/** Safe to repeat from any point. The file is swapped only if it is absent or SQLite cannot write to it. */
export async function finishRestore(database: string): Promise<void> {
  const source = pendingRestore(database);
  if (!existsSync(source)) return;
  if (!existsSync(database) || !(await overwritePages(source, database))) swapFile(source, database);
  dropRestore(database);
}

/** Only the lock's holder writes these, and each may be as large as the database. */
function dropPartialCopies(database: string): void {
  const folder = dirname(database);
  const partial = new RegExp(`^${RegExp.escape(basename(pendingRestore(database)))}(\\.\\d+)?\\.partial`);
  for (const name of readdirSync(folder))
    if (partial.test(name)) rmSync(join(folder, name), { force: true, recursive: true });
}

/** Keeps Athena from starting on this database until disposed of, and first finishes what the last holder left. */
export async function lockForMaintenance(database: string): Promise<Disposable> {
  mkdirSync(dirname(database), { recursive: true, mode: 0o700 });
  const lock = new Database(`${database}.lock`);
  try {
    lock.run(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE`);
    dropPartialCopies(database);
    await finishRestore(database);
    return lock;
  } catch (error) {
    lock.close();
    if (systemCode(error) !== "SQLITE_BUSY") throw error;
    throw new AthenaError("unavailable", "an upgrade or a restore is under way; try again when it has finished");
  }
}

/** Call it before opening the database. */
export async function awaitMaintenance(database: string): Promise<void> {
  if (existsSync(`${database}.lock`)) (await lockForMaintenance(database))[Symbol.dispose]();
}
