// Checks that are light enough for a running service to repeat.
import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { MINUTE } from "../base/clock.ts";
import { freeBytes } from "../base/files.ts";
import { count } from "../base/text.ts";
import type { Config } from "../config.ts";
import type { Finding } from "../features/feature.ts";
import type { Db } from "../store/db.ts";
import { ago, size } from "./units.ts";

const MIN_FREE_BYTES = 500e6;
const STUCK_AFTER_MS = 5 * MINUTE;

export function checkDisk({ database }: Pick<Config, "database">): Finding {
  let folder = dirname(database);
  while (!existsSync(folder)) folder = dirname(folder);
  const free = freeBytes(folder);
  const found = { name: "Disk", detail: `${size(free)} free in ${folder}` };
  const needed = MIN_FREE_BYTES + (statSync(database, { throwIfNoEntry: false })?.size ?? 0);
  const fix = `make room for ${size(needed)}, so that the next backup fits; ATHENA_BACKUPS_KEPT sets how many stay`;
  return free >= needed ? { ...found, status: "ok" } : { ...found, status: "failed", fix };
}

export interface OutboxState {
  unsent: number;
  oldest_unsent_at: number | null;
  parked: number;
}

export function readOutbox(db: Db): OutboxState {
  return db.one(
    `SELECT count(*) FILTER (WHERE parked IS NULL) AS unsent, min(created_at) FILTER (WHERE parked IS NULL) AS oldest_unsent_at,
       count(parked) AS parked FROM outbox`,
  );
}

/** A message from the future has waited too: the clock was set back meanwhile. */
export function isStuck({ oldest_unsent_at }: OutboxState): boolean {
  return oldest_unsent_at !== null && Math.abs(Date.now() - oldest_unsent_at) > STUCK_AFTER_MS;
}

export function checkOutbox(db: Db): Finding {
  const name = "Outbox";
  const outbox = readOutbox(db);
  if (!isStuck(outbox)) return { name, status: "ok", detail: "no message is stuck" };
  return {
    name,
    status: "failed",
    detail: `${count(outbox.unsent, "message")} unsent, the oldest from ${ago(outbox.oldest_unsent_at ?? 0)}`,
    fix: "check that the bot is running and can reach its messenger; `athena status` and the log say more",
  };
}
