// The copies that Athena takes by itself, in `$ATHENA_HOME/backups`.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { DAY, HOUR, MINUTE, pause } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Config } from "../config.ts";
import { backUp } from "../store/backup.ts";
import type { Log } from "../telemetry/log.ts";
import { selfCommand } from "./self.ts";

type Kind = "daily" | "before-upgrade" | "before-format" | "before-import" | "replaced";
type Place = Pick<Config, "home" | "database">;

export interface Backup {
  path: string;
  takenAt: number;
  bytes: number;
}

/** A new installation has nothing to keep yet. */
const FIRST_BACKUP_AFTER_MS = 10 * MINUTE;

function filesNamed({ home }: Place, prefix: string, suffix: string): Backup[] {
  const folder = join(home, "backups");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.startsWith(prefix) && name.endsWith(suffix))
    .flatMap((name) => {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      return stats ? [{ path: join(folder, name), takenAt: stats.mtimeMs, bytes: stats.size }] : [];
    })
    .sort((a, b) => b.takenAt - a.takenAt);
}

/** Newest first. */
export function listBackups(place: Place, kind: Kind): Backup[] {
  return filesNamed(place, `${kind}-`, ".db");
}

/** A daily backup is named after its day in UTC, and any other after its instant. */
export function backupPath({ home }: Place, kind: Kind): string {
  const now = new Date().toISOString();
  return join(home, "backups", `${kind}-${kind === "daily" ? now.slice(0, 10) : now.replaceAll(":", "")}.db`);
}

export function keepNewest(place: Place, kind: Kind, kept: number): void {
  const abandoned = filesNamed(place, `${kind}-`, ".partial").filter(({ takenAt }) => Date.now() - takenAt > DAY);
  for (const { path } of [...listBackups(place, kind).slice(kept), ...abandoned]) rmSync(path, { force: true });
}

/** Older copies go only once today's has been read back, so a damaged database never pushes out the good ones. */
export function takeDailyBackup(config: Config): string {
  const path = backupPath(config, "daily");
  if (!existsSync(path)) backUp(config.database, path);
  if (config.ATHENA_BACKUPS_KEPT > 0) keepNewest(config, "daily", config.ATHENA_BACKUPS_KEPT);
  return path;
}

/** The copy is made by another process, so that a large database holds up no turn. */
async function backUpAside({ home, database, ATHENA_BACKUPS_KEPT }: Config, signal: AbortSignal): Promise<void> {
  const child = Bun.spawn([...selfCommand(), "backup", "--daily", "--env-file", "/dev/null"], {
    env: { ATHENA_HOME: home, ATHENA_DB: database, ATHENA_BACKUPS_KEPT: String(ATHENA_BACKUPS_KEPT) },
    stdio: ["ignore", "ignore", "pipe"],
    signal,
  });
  const [status, complaint] = await Promise.all([child.exited, child.stderr.text()]);
  if (status !== 0 && !signal.aborted) throw new Error(complaint.replace(/^error: /, "").trim());
}

/** Looks at the date every hour, which also covers a machine that sleeps and a copy that failed. */
export async function backUpDaily(config: Config, log: Log, signal: AbortSignal): Promise<void> {
  if (config.ATHENA_BACKUPS_KEPT === 0) return;
  if (listBackups(config, "daily").length === 0) await pause(FIRST_BACKUP_AFTER_MS, signal);
  while (!signal.aborted) {
    if (!existsSync(backupPath(config, "daily")))
      await backUpAside(config, signal).catch((error: unknown) =>
        log.error(`the daily backup failed: ${messageOf(error)}`),
      );
    await pause(HOUR, signal);
  }
}
