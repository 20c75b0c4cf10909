// The copies that Athena takes by itself, in `$ATHENA_HOME/backups`.
import { existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DAY, HOUR, MINUTE, pause } from "../base/clock.ts";
import { AthenaError, messageOf } from "../base/errors.ts";
import { count } from "../base/text.ts";
import type { Config } from "../config.ts";
import { backUp, type Contents, contentsOf, readDatabase } from "../store/backup.ts";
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
/** In days. The first copy of each of the last two such periods stays, so one is always at least that old. */
const PERIODS = [7, 30];
/** A database with less than this share of the messages of its last backup has lost its contents. */
const LOSS_SHARE = 0.1;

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

/** Newest first. One from the future is left out, and so left alone: either clock may be the wrong one. */
export function listBackups(place: Place, kind: Kind): Backup[] {
  return filesNamed(place, `${kind}-`, ".db").filter(({ takenAt }) => takenAt < Date.now() + HOUR);
}

/** A daily backup is named after its day in UTC, and any other after its instant. */
export function backupPath({ home }: Place, kind: Kind): string {
  const now = new Date().toISOString();
  return join(home, "backups", `${kind}-${kind === "daily" ? now.slice(0, 10) : now.replaceAll(":", "")}.db`);
}

function dropAbandoned(place: Place, kind: Kind): void {
  for (const { path, takenAt } of filesNamed(place, `${kind}-`, ".partial"))
    if (Date.now() - takenAt > DAY) rmSync(path, { force: true });
}

export function keepNewest(place: Place, kind: Kind, kept: number): void {
  dropAbandoned(place, kind);
  for (const { path } of listBackups(place, kind).slice(kept)) rmSync(path, { force: true });
}

/** Which of these days, newest first, keep their copies. */
export function daysToKeep(days: readonly number[], kept: number): number[] {
  const firsts = PERIODS.flatMap((length) =>
    [...Map.groupBy(days, (day) => Math.floor(day / length)).values()].slice(0, 2).map((period) => Math.min(...period)),
  );
  return [...new Set([...days.slice(0, 1), ...firsts, ...days])].slice(0, kept);
}

/** The copies up to today's, newest first. Their names date them, since copying a folder changes its files' times. */
function dailyCopies(place: Place): Array<{ path: string; day: number }> {
  return filesNamed(place, "daily-", ".db")
    .map(({ path }) => ({ path, day: Date.parse(basename(path, ".db").slice("daily-".length)) / DAY }))
    .filter(({ day }) => day <= Date.now() / DAY)
    .sort((a, b) => b.day - a.day);
}

/** What the first readable one holds. */
function contentsOfFirst(paths: readonly string[]): Contents | undefined {
  for (const path of paths) {
    try {
      return readDatabase(path, contentsOf);
    } catch {
      // The one before it may still tell.
    }
  }
  return undefined;
}

/** An emptied or replaced database is sound, so only the earlier copies show what it lacks. They leave the rotation for good. */
function keepIfEmptied(today: string, earlier: readonly string[]): void {
  const before = contentsOfFirst(earlier);
  if (!before || before.messages === 0) return;
  const now = readDatabase(today, contentsOf);
  if (now.installation === before.installation && now.messages >= before.messages * LOSS_SHARE) return;
  const folder = dirname(today);
  for (const path of earlier.toReversed()) renameSync(path, join(folder, `before-loss-${basename(path)}`));
  throw new AthenaError(
    "storage",
    `the database has lost its contents: it holds ${count(now.messages, "message")}, and the backup before held ${before.messages}. The earlier backups are kept as ${folder}/before-loss-*. Restore one, or delete them if you meant this`,
  );
}

/** Older copies go only once today's has passed the check that a restore makes. */
export function takeDailyBackup(config: Config): string {
  const path = backupPath(config, "daily");
  if (!existsSync(path)) backUp(config.database, path);
  if (config.ATHENA_BACKUPS_KEPT === 0) return path;
  const copies = dailyCopies(config);
  keepIfEmptied(
    path,
    copies.flatMap((copy) => (copy.path === path ? [] : copy.path)),
  );
  const kept = daysToKeep(
    copies.map(({ day }) => day),
    config.ATHENA_BACKUPS_KEPT,
  );
  for (const copy of copies) if (!kept.includes(copy.day)) rmSync(copy.path, { force: true });
  dropAbandoned(config, "daily");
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

/** Looks at the date every hour, which also covers a machine that sleeps and a copy that failed. `report` gets each outcome. */
export async function backUpDaily(
  config: Config,
  signal: AbortSignal,
  report: (trouble: string | undefined) => Promise<void>,
): Promise<void> {
  if (config.ATHENA_BACKUPS_KEPT === 0) return;
  const isNew = await Promise.try(() => listBackups(config, "daily").length === 0).catch(() => false);
  if (isNew) await pause(FIRST_BACKUP_AFTER_MS, signal);
  while (!signal.aborted) {
    if (!existsSync(backupPath(config, "daily"))) {
      const trouble = await backUpAside(config, signal).then(
        () => undefined,
        (error: unknown) => `The daily backup failed: ${messageOf(error)}. No earlier backup was removed.`,
      );
      if (!signal.aborted) await report(trouble);
    }
    await pause(HOUR, signal);
  }
}
