// Finds the processes that run on a database. It only reads the file, so it works with any format and with a damaged one.
import { globSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { SECOND, unlessAborted } from "../base/clock.ts";
import { AthenaError } from "../base/errors.ts";
import { Link } from "../base/link.ts";
import type { Config } from "../config.ts";
import { readDatabase } from "../store/backup.ts";
import { isOutdated } from "../store/open.ts";
import { Processes } from "../store/processes.ts";

const ANSWER_WAIT_MS = 5 * SECOND;

/** What a long-running process says of itself once it takes input. Builds of different ages read each other's. */
const Service = v.object({
  role: v.string(),
  pid: v.number(),
  started_at: v.number(),
  version: v.string(),
  binary: v.string(),
});
export type Service = v.InferOutput<typeof Service>;

export interface Running {
  socket: string;
  /** Absent for a terminal session, and for a service that is starting. */
  service: Service | undefined;
}

type Place = Pick<Config, "home" | "database">;

function knownSockets({ home, database }: Place): string[] {
  try {
    return readDatabase(database, (db) => {
      const processes = new Processes(db);
      return processes.listed().flatMap((row) => processes.socketOf(row, home) ?? []);
    });
  } catch {
    const folder = join(home, "run");
    return globSync("*.sock", { cwd: folder }).map((name) => join(folder, name));
  }
}

/** Calls a method that the process offers to its peers. Undefined if it is dead; `data` is undefined if it gave no answer. */
export async function ask(socket: string, method: string, request?: unknown): Promise<{ data?: unknown } | undefined> {
  using link = await Link.dial(socket);
  if (!link) return undefined;
  link.send({ type: "request", id: 1, method, data: request });
  const response = await unlessAborted(link.hear(), AbortSignal.timeout(ANSWER_WAIT_MS)).catch(() => undefined);
  return v.is(v.object({ data: v.unknown() }), response) ? response : {};
}

export async function running(place: Place): Promise<Running[]> {
  const found = await Promise.all(
    knownSockets(place).map(async (socket) => {
      const answer = await ask(socket, "service");
      return answer ? [{ socket, service: v.is(Service, answer.data) ? answer.data : undefined }] : [];
    }),
  );
  return found.flat();
}

/** Whether at least this many services take input before the time is up. */
export async function awaitServices(place: Place, count: number, timeoutMs: number): Promise<boolean> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await Bun.sleep(20))
    if ((await running(place)).filter(({ service }) => service).length >= count) return true;
  return false;
}

export function describeRunning({ service }: Running): string {
  return service ? `athena ${service.role} (pid ${service.pid})` : "a terminal chat or another command";
}

function inTheWay(others: readonly Running[], why: string): AthenaError {
  return new AthenaError("conflict", `${why}; first stop ${others.map(describeRunning).join(" and ")}`);
}

/** A build that is still running would go on with tables that have changed under it. */
export async function refuseToMigrateUnderOthers(place: Place, format: number): Promise<void> {
  const others = await running(place);
  // The format is read last, since the others may be of this build and have just migrated it.
  if (others.length > 0 && isOutdated(place.database, format))
    throw inTheWay(others, "this build must migrate the database, which an older one has open");
}

export async function refuseWhileRunning(place: Place): Promise<void> {
  const others = await running(place);
  if (others.length > 0) throw inTheWay(others, "Athena is running");
}
