import { basename } from "node:path";
import type { Config } from "../config.ts";
import type { Store } from "../store/index.ts";
import { listBackups } from "./backups.ts";
import { running, type Service } from "./running.ts";
import { type OutboxState, readOutbox } from "./vitals.ts";

interface RunInFlight {
  run_id: string;
  session_id: string;
  model_calls: number;
  started_at: number;
  stepped_at: number;
  /** Its process is gone, and no other has adopted it. */
  orphaned: boolean;
}

/** Holds nothing that a user or a model wrote. Times are Unix milliseconds. */
export interface Status {
  services: Service[];
  runs: RunInFlight[];
  waiting_inputs: number;
  outbox: OutboxState;
  last_backup_at: number | null;
}

export async function readStatus(config: Config, { db }: Store): Promise<Status> {
  const alive = await running(config);
  const runs = db.all<Omit<RunInFlight, "orphaned"> & { socket: string | null }>(
    `SELECT run_id, session_id, model_calls, runs.started_at, stepped_at, socket
     FROM runs LEFT JOIN processes ON processes.id = owner AND NOT silent WHERE status = 'running' ORDER BY stepped_at`,
  );
  return {
    services: alive.flatMap(({ service }) => service ?? []),
    runs: runs.map(({ socket, ...run }) => ({
      ...run,
      orphaned: !alive.some((process) => basename(process.socket) === basename(socket ?? "")),
    })),
    waiting_inputs: db.one<{ count: number }>("SELECT count(*) AS count FROM inbox WHERE run_id IS NULL").count,
    outbox: readOutbox(db),
    last_backup_at: listBackups(config, "daily")[0]?.takenAt ?? null,
  };
}
