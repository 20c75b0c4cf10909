import { existsSync, mkdirSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { AthenaError, invalid } from "../base/errors.ts";
import { copyDurably } from "../base/files.ts";
import type { Config } from "../config.ts";
import { volumeFolder } from "../sandbox/bubblewrap/paths.ts";
import {
  backUp,
  type Contents,
  checkIntegrity,
  contentsOf,
  lastUserId,
  readDatabase,
  skipUserIds,
} from "../store/backup.ts";
import { isStorageFault } from "../store/db.ts";
import { checkedVersion } from "../store/open.ts";
import { backupPath } from "./backups.ts";
import { finishRestore, lockForMaintenance, pendingRestore } from "./maintenance.ts";
import { refuseWhileRunning } from "./running.ts";

const UNKNOWN_USERS = 10_000;

/** What a backup holds. Throws unless it is a sound database that this build can open. */
export function examineBackup(file: string, format: number): Contents {
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory())
    throw invalid(`${file} cannot be restored: it is a folder; name one of the backups in it`);
  try {
    return readDatabase(file, (db) => {
      if (checkedVersion(db, format) === 0) throw new AthenaError("storage", "the file is empty");
      checkIntegrity(db);
      return contentsOf(db);
    });
  } catch (error) {
    throw isStorageFault(error) ? invalid(`${file} cannot be restored: ${error.message}`) : error;
  }
}

/** Byte for byte and with its log, since the reason for a restore may be that SQLite cannot read it. */
function setAside(config: Config): string {
  const kept = backupPath(config, "replaced");
  mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
  for (const suffix of ["-wal", ""])
    if (existsSync(config.database + suffix)) copyDurably(config.database + suffix, kept + suffix);
  return kept;
}

/** A workspace is named by its user's id, so a newcomer must not get the id of someone who joined after the backup. */
function reserveUserIds(config: Config, restored: string): void {
  const { database, OPEN_SANDBOX_URL } = config;
  const folder = volumeFolder(config, "");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const ids = names.map((name) => Number(/^user-(\d+)$/.exec(name)?.[1] ?? 0));
  // OpenSandbox's volumes cannot be listed, and the database that knew of them may be lost.
  const remote = OPEN_SANDBOX_URL ? Math.max(lastUserId(database), lastUserId(restored)) + UNKNOWN_USERS : 0;
  skipUserIds(restored, Math.max(remote, ...ids));
}

/** Resolves to where the replaced database is kept, if there was one. */
export async function restore(config: Config, file: string): Promise<string | undefined> {
  using _lock = await lockForMaintenance(config.database);
  await refuseWhileRunning(config);
  const exists = existsSync(config.database);
  if (exists && realpathSync(file) === realpathSync(config.database)) throw invalid(`${file} is the database itself`);
  const kept = exists ? setAside(config) : undefined;
  backUp(file, pendingRestore(config.database));
  reserveUserIds(config, pendingRestore(config.database));
  await finishRestore(config.database);
  return kept;
}
