// An upgrade or a restore has the database to itself. Two files beside it make that safe to interrupt:
// `.lock`, which the kernel unlocks when its holder dies, and `.restore`, which replaces the database
// before anyone opens it again.
import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { AthenaError, systemCode } from "../base/errors.ts";
import { flushToDisk, moveDurably } from "../base/files.ts";

const LOCK_WAIT_MS = 1000;

export function pendingRestore(database: string): string {
  return `${database}.restore`;
}

/** Safe to repeat from any point. The log goes first, since SQLite would replay it into the wrong file. */
export function finishRestore(database: string): void {
  if (!existsSync(pendingRestore(database))) return;
  for (const suffix of ["-wal", "-shm"]) rmSync(database + suffix, { force: true });
  flushToDisk(dirname(database));
  moveDurably(pendingRestore(database), database);
}

/** Keeps Athena from starting on this database until disposed of, and first finishes what the last holder left. */
export function lockForMaintenance(database: string): Disposable {
  mkdirSync(dirname(database), { recursive: true, mode: 0o700 });
  const lock = new Database(`${database}.lock`);
  try {
    lock.run(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE`);
    finishRestore(database);
    return lock;
  } catch (error) {
    lock.close();
    if (systemCode(error) !== "SQLITE_BUSY") throw error;
    throw new AthenaError("unavailable", "an upgrade or a restore is under way; try again when it has finished");
  }
}

/** Call it before opening the database. */
export function awaitMaintenance(database: string): void {
  if (existsSync(`${database}.lock`)) lockForMaintenance(database)[Symbol.dispose]();
}
