// A backup is made ready in a folder beside the database, and takes its place only when it is whole.
import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { AthenaError, invalid } from "../../base/errors.ts";
import { copyDurably } from "../../base/files.ts";
import { count } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import type { App } from "../../features/app.ts";
import { volumeFolder } from "../../sandbox/bubblewrap/paths.ts";
import { taintWorkspace } from "../../sandbox/taint.ts";
import {
  backUp,
  type Contents,
  checkIntegrity,
  contentsOf,
  lastUserId,
  readDatabase,
  skipUserIds,
} from "../../store/backup.ts";
import { Db, isStorageFault } from "../../store/db.ts";
import { checkedVersion } from "../../store/open.ts";
import { NO_SINKS } from "../../telemetry/index.ts";
import { backupPath } from "../backups.ts";
import { finishRestore, lockForMaintenance, pendingRestore } from "../maintenance.ts";
import { refuseWhileRunning } from "../running.ts";
import { describeAccess } from "./access.ts";
import { carryOver } from "./carry-over.ts";
import { PASSING } from "./tables.ts";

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

function usersWithWorkspaces(config: Config): number[] {
  const folder = volumeFolder(config, "");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((name) => /^user-(\d+)$/.exec(name)?.[1] ?? [])
    .map(Number);
}

/** A workspace is named by its user's id, so a newcomer must not get the id of someone who joined after the backup. */
function reserveUserIds(config: Config, restored: string): void {
  const { database, OPEN_SANDBOX_URL } = config;
  // OpenSandbox's volumes cannot be listed, and the database that knew of them may be lost.
  const remote = OPEN_SANDBOX_URL ? Math.max(lastUserId(database), lastUserId(restored)) + UNKNOWN_USERS : 0;
  skipUserIds(restored, Math.max(remote, ...usersWithWorkspaces(config)));
}

/** Copies the replaced database in this build's format. False if it is too damaged for that. */
function copyMigrated(kept: string, copy: string, migrations: readonly string[]): boolean {
  for (const suffix of ["-wal", ""]) if (existsSync(kept + suffix)) copyFileSync(kept + suffix, copy + suffix);
  let db: Db | undefined;
  try {
    db = new Db(copy);
    for (const migration of migrations.slice(checkedVersion(db, Infinity))) db.sqlite.run(migration);
    return true;
  } catch {
    return false;
  } finally {
    db?.close();
  }
}

/** Empties what was good only at the backup's moment, and tells each chat what it lost by that. */
function dropPassing({ store: { db, sessions }, delivery }: App): void {
  const tell = (table: string, news: (rows: number) => string): void => {
    const sql = `SELECT coalesce(parent_id, sessions.id) AS id, count(*) AS amount FROM ${table}
      JOIN sessions ON sessions.id = session_id GROUP BY 1`;
    for (const { id, amount } of db.all<{ id: string; amount: number }>(sql)) {
      const chat = sessions.find(id);
      if (chat) delivery.post(chat, { text: `Athena was restored from a backup, and ${news(amount)}.` });
    }
  };
  db.transaction((tx) => {
    tx.run("DELETE FROM approvals WHERE expires_at <= ?", Date.now());
    tx.run("DELETE FROM outbox WHERE payload ->> 'kind' = 'approval'");
    tell("approvals", (cards) => `withdrew ${count(cards, "request")} for approval that it held`);
    tell("chat_held", (held) => `will not answer ${count(held, "message")} that it was still receiving then`);
    for (const table of PASSING) tx.run(`DELETE FROM ${table}`);
  });
}

export interface Restore {
  config: Config;
  migrations: readonly string[];
  /** Builds an Athena that takes no input. */
  wire(config: Config): Promise<App>;
  file: string;
  /** Puts an archive's files in place, once its database is. What they replace goes into the folder given. */
  placeFiles?(aside: string): void;
}

export interface Restored {
  /** Where the replaced database is kept, if there was one. */
  kept: string | undefined;
  /** Whether the replaced database could say all that was revoked since the backup. */
  isCarriedOver: boolean;
  closedTurns: number;
  access: string[];
}

async function prepare(order: Restore, staged: string, kept: string | undefined): Promise<Restored> {
  const { config, migrations } = order;
  const home = dirname(staged);
  const replaced = join(home, "replaced.db");
  // With a home of its own and no sandbox or server, it can touch nothing but the copy.
  const apart = { ATHENA_LOG: "off", ATHENA_SANDBOX: "off", ATHENA_MCP_CONFIG: join(home, "mcp.json") } as const;
  const app = await order.wire({ ...config, ...NO_SINKS, ...apart, home, database: staged });
  try {
    const { db, users } = app.store;
    const isCarriedOver = kept !== undefined && copyMigrated(kept, replaced, migrations) && carryOver(db, replaced);
    if (!isCarriedOver && !order.placeFiles) {
      // Nothing says any more what has reached these workspaces since the backup.
      const exposed = users
        .all()
        .filter(({ id }) => config.OPEN_SANDBOX_URL || usersWithWorkspaces(config).includes(id));
      db.transaction((tx) => exposed.forEach(({ id }) => taintWorkspace(tx, id)));
    }
    const closedTurns = app.closeUnfinished();
    dropPassing(app);
    return { kept, isCarriedOver, closedTurns, access: describeAccess(app.store) };
  } finally {
    await app.close();
    rmSync(replaced, { force: true });
  }
}

export async function restore(order: Restore): Promise<Restored> {
  const { config, file } = order;
  using _lock = await lockForMaintenance(config.database);
  await refuseWhileRunning(config);
  const exists = existsSync(config.database);
  if (exists && realpathSync(file) === realpathSync(config.database)) throw invalid(`${file} is the database itself`);
  const kept = exists ? setAside(config) : undefined;
  const folder = `${pendingRestore(config.database)}.partial`;
  const staged = join(folder, "agent.db");
  try {
    backUp(file, staged);
    const restored = await prepare(order, staged, kept);
    reserveUserIds(config, staged);
    backUp(staged, pendingRestore(config.database));
    await finishRestore(config.database);
    order.placeFiles?.((kept ?? backupPath(config, "replaced")).replace(/\.db$/, ""));
    return restored;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
