// The checks of `athena doctor` that belong to no feature.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { type Config, SETTINGS } from "../config.ts";
import type { App } from "../features/app.ts";
import type { Finding } from "../features/feature.ts";
import { hasModel } from "../model/endpoint.ts";
import { ModelError, type ModelFault } from "../model/errors.ts";
import { checkIntegrity, readDatabase } from "../store/backup.ts";
import { checkedVersion } from "../store/open.ts";
import { LEVELS, namesLevels } from "../telemetry/log.ts";
import { type Backup, listBackups } from "./backups.ts";
import { awaitMaintenance } from "./maintenance.ts";
import { type Diagnosis, type Prover, proveModel } from "./prove-model.ts";
import { refuseToMigrateUnderOthers } from "./running.ts";
import { ago, size } from "./units.ts";

const BACKUP_OVERDUE_MS = 2 * DAY;

const MODEL_FIXES: Partial<Record<ModelFault, string>> = {
  key: "put a valid key in OPENROUTER_API_KEY, or in ATHENA_MODEL_KEY for another server",
  credit: "add credit at the provider, or raise the key's limit",
  address: "correct ATHENA_MODEL_URL, which usually ends in /v1, or ATHENA_MODEL_API",
  passing: "check this machine's network, and that the server is running",
};

export function failed(name: string, detail: string, fix: string): Finding {
  return { name, status: "failed", detail, fix };
}

export function checkSettings({ envFile, environment, ATHENA_LOG }: Config): Finding {
  const name = "Settings";
  if (envFile !== undefined && statSync(envFile).isFile() && statSync(envFile).mode & 0o077)
    return failed(name, `other users can open ${envFile}`, `chmod 600 ${envFile}`);
  if (ATHENA_LOG !== undefined && !namesLevels(ATHENA_LOG))
    return failed(name, "ATHENA_LOG has a level that is unknown, and so ignored", `use one of: ${LEVELS.join(", ")}`);
  // The environment is other programs' too, so only a name in Athena's own family is worth a word.
  const unknown = Object.keys(environment).filter(
    (key) => key.startsWith("ATHENA_") && !Object.hasOwn(SETTINGS.entries, key),
  );
  const note = unknown.length > 0 ? `; not a setting, so ignored: ${unknown.join(", ")}` : "";
  return { name, status: "ok", detail: `${envFile ?? "from the environment"}${note}` };
}

/** A folder that cannot be read is for `checkBackups` to report. */
function backupToRestore(config: Config): string | undefined {
  try {
    return listBackups(config, "daily")[0]?.path;
  } catch {
    return undefined;
  }
}

export async function checkDatabase(config: Config, format: number): Promise<Finding> {
  const [name, path] = ["Database", config.database];
  try {
    await awaitMaintenance(path);
    if (!existsSync(path)) return { name, status: "ok", detail: `${path} will be created on first use` };
    await refuseToMigrateUnderOthers(config, format);
    readDatabase(path, (db) => {
      checkedVersion(db, format);
      checkIntegrity(db);
    });
    const bytes = statSync(path).size + (statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0);
    return { name, status: "ok", detail: `${path}, ${size(bytes)}, every page read` };
  } catch (error) {
    const isDamaged = /damaged|not a SQLite/.test(messageOf(error));
    const backup = backupToRestore(config) ?? "BACKUP";
    const fix = isDamaged
      ? `stop Athena, then run: athena restore ${backup}`
      : "see to that, or point ATHENA_DB at another file";
    return failed(name, `${path}: ${messageOf(error)}`, fix);
  }
}

/** A misspelt fallback would otherwise show only in an outage. With `proves`, the model itself is called once. */
export async function checkModels(app: Prover, proves: boolean): Promise<Diagnosis[]> {
  const { config, provider, models } = app;
  if (!hasModel(config)) return [failed("Model", "there is no key and no server", "athena init")];
  const check = async (name: string, model: string, ifUnknown: string, isProved = false): Promise<Diagnosis[]> => {
    try {
      await provider.check(model);
      const proof = isProved ? await proveModel(app, model) : [];
      return [{ name, status: "ok", detail: `${model} at ${provider.name}` }, ...proof];
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      const fix = error.fault === "unknown_model" ? ifUnknown : (MODEL_FIXES[error.fault] ?? error.advice);
      return [failed(name, `${model}: ${excerpt(error.detail, 300)}`, fix)];
    }
  };
  const found = await Promise.all([
    check("Model", models.current, "correct AGENT_MODEL, or pick another model with /model", proves),
    ...config.ATHENA_FALLBACK_MODELS.map((model) => check("Fallback", model, "correct ATHENA_FALLBACK_MODELS")),
  ]);
  return found.flat();
}

/** `since` is when the longest-running service started. */
export function checkBackups(config: Config, since: number | undefined): Finding {
  const name = "Backups";
  if (config.ATHENA_BACKUPS_KEPT === 0) return { name, status: "off", detail: "ATHENA_BACKUPS_KEPT is 0" };
  let newest: Backup | undefined;
  try {
    [newest] = listBackups(config, "daily");
  } catch (error) {
    return failed(name, messageOf(error), `make ${join(config.home, "backups")} a folder that this user owns`);
  }
  const fix = "run `athena backup --daily`, which says what is in the way";
  const detail = newest ? `the last was ${ago(newest.takenAt)}: ${newest.path}` : "none yet";
  const isOverdue = Date.now() - (newest?.takenAt ?? since ?? Date.now()) > BACKUP_OVERDUE_MS;
  const ifStopped = "keep `athena start` running, or run `athena backup --daily`";
  if (isOverdue) return failed(name, detail, since === undefined ? ifStopped : fix);
  if (!newest) return { name, status: "off", detail: "none yet; a running service takes one each day" };
  try {
    readDatabase(newest.path, checkIntegrity);
    return { name, status: "ok", detail };
  } catch (error) {
    return failed(name, `${newest.path}: ${messageOf(error)}`, `delete it and ${fix}`);
  }
}

/** A check that throws is itself a finding, and hides none of the others. */
export async function checkFeatures({ features }: Pick<App, "features">): Promise<Finding[]> {
  const found = await Promise.all(
    features.map(async (feature) =>
      Promise.try(() => feature.check?.() ?? []).catch((error: unknown) => [
        failed(feature.name, messageOf(error), "check this part's settings"),
      ]),
    ),
  );
  return found.flat();
}
