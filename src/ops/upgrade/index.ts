// Until the last step, the old binary stays in place and a copy of the database waits to be restored at the next start.
// So a failure, Ctrl-C, `kill -9` and a power cut all undo an upgrade in the same way.
import { accessSync, constants, existsSync, linkSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { MINUTE } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { copyDurably, freeBytes, moveDurably } from "../../base/files.ts";
import type { Config } from "../../config.ts";
import { backUp } from "../../store/backup.ts";
import { openDatabase } from "../../store/open.ts";
import { backupPath, keepNewest } from "../backups.ts";
import { dropRestore, finishRestore, lockForMaintenance, pendingRestore, staysLocked } from "../maintenance.ts";
import { awaitServices } from "../running.ts";
import { Candidate } from "./candidate.ts";
import { HeldServices } from "./services.ts";

const BACKUPS_KEPT = 3;
const RETURN_WAIT_MS = MINUTE;
/** The backup, its copy for going back, a migration's own copy, and that migration's log. */
const COPIES_NEEDED = 4;

export interface Upgrade {
  config: Config;
  /** This build's. */
  migrations: readonly string[];
  /** The file to replace. */
  binary: string;
  source: ReadableStream<Uint8Array>;
  sha256: string | undefined;
  timeoutMs: number;
  say(step: string): void;
}

function requireWritable(folder: string): void {
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    throw new AthenaError(
      "forbidden",
      `the user that runs Athena must be able to write to ${folder}, to replace the binary there`,
    );
  }
}

function requireRoom(database: string): void {
  const needed = COPIES_NEEDED * (statSync(database, { throwIfNoEntry: false })?.size ?? 0);
  if (freeBytes(dirname(database)) < needed)
    throw new AthenaError(
      "storage",
      `an upgrade needs ${Math.ceil(needed / 1e6)} MB free beside ${database}; nothing was changed`,
    );
}

function prepareToGoBack({ config, migrations, say }: Upgrade): void {
  // Or else the new build would create it, in a format that this one may not read.
  if (!existsSync(config.database)) openDatabase(config.database, join(config.home, "backups"), migrations).close();
  const backup = backupPath(config, "before-upgrade");
  backUp(config.database, backup);
  copyDurably(backup, pendingRestore(config.database));
  keepNewest(config, "before-upgrade", BACKUPS_KEPT);
  say(`Backed up to ${backup}`);
}

/** Interrupted halfway, this leaves the new build with the old database, which it has just shown that it can migrate. */
function switchOver({ config, binary }: Upgrade, candidate: Candidate): void {
  rmSync(`${binary}.previous`, { force: true });
  linkSync(binary, `${binary}.previous`);
  moveDurably(candidate.path, binary);
  dropRestore(config.database);
}

/** Resolves to why the new build failed its trial, if it did. */
async function attempt(order: Upgrade, candidate: Candidate, services: HeldServices): Promise<string | undefined> {
  const { config, binary, timeoutMs, say } = order;
  // Released in reverse, so that the services find the database unlocked.
  using _services = services;
  using _lock = await lockForMaintenance(config.database);
  candidate.sweepOthers();
  requireRoom(config.database);
  if (staysLocked(config.database))
    throw new AthenaError("conflict", "the database is locked by another program; nothing was changed");
  await services.drain(binary, say);
  prepareToGoBack(order);
  say("Trying the new build");
  const fault = await services.try({ candidate: candidate.path, timeoutMs });
  if (fault === undefined) switchOver(order, candidate);
  else await finishRestore(config.database);
  return fault;
}

/** Resolves to the new version, and to whether a service now runs it. */
export async function upgrade(order: Upgrade): Promise<{ version: string; isRunning: boolean }> {
  requireWritable(dirname(order.binary));
  using candidate = new Candidate(order.binary);
  await candidate.receive(order.source, order.sha256);
  const version = await candidate.version();
  order.say(`Upgrading ${order.binary} from ${order.config.ATHENA_VERSION} to ${version}`);

  const services = new HeldServices(order.config);
  const fault = await attempt(order, candidate, services);
  const outcome =
    fault === undefined
      ? `${version} passed its trial and is installed; the build before it is ${order.binary}.previous`
      : `${version} failed its trial: ${fault}\nThe binary and the database are as they were`;
  if (!(await awaitServices(order.config, services.count, RETURN_WAIT_MS)))
    throw new AthenaError("unavailable", `${outcome}, but the service has not come back; its log says why.`);
  if (fault !== undefined)
    throw new AthenaError("unavailable", `${outcome}${services.count > 0 ? ", and Athena is running again" : ""}.`);
  return { version, isRunning: services.count > 0 };
}
