// A launch's CLAUDE_CONFIG_DIR is a volume, so that a crash loses nothing. Afterwards it is saved and erased.
// Holding a volume is also the lock that keeps a job to one launch at a time, across processes.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { pause } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { type Backend, inSandbox, type Sandbox, type Volume } from "../../sandbox/sandbox.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { App } from "../app.ts";
import type { Job } from "./jobs.ts";
import { CONFIG_DIR, capture } from "./transcripts.ts";

/** Only a launch that follows a stop or a crash ever waits, and only for the saving. */
const RETRY_MS = 50;

interface VolumeRow {
  name: string;
  /** The process that holds it. */
  owner: string | null;
  handle: string | null;
  fresh: 0 | 1;
  /** Set while it holds a newer conversation than the database does. */
  job_id: number | null;
}

/** `id` is the conversation's. */
export function volumeOf(id: string): Volume {
  return { name: `claude-${id}`, at: CONFIG_DIR };
}

export class Volumes {
  readonly #db: Db;

  constructor(
    private readonly services: Pick<App, "store" | "peers" | "config" | "log">,
    private readonly backend: Backend,
  ) {
    this.#db = services.store.db;
  }

  #write(sql: string, ...values: Array<string | number | null>): number {
    return this.#db.transaction(() => this.#db.run(sql, ...values));
  }

  /** Resolves once this process holds the volume, empty, and whatever an earlier launch left in it is saved. */
  async acquire(id: string, fresh: boolean, signal: AbortSignal): Promise<void> {
    const insert = "INSERT OR IGNORE INTO claude_volumes (name, owner, fresh) VALUES (?, ?, ?)";
    while (this.#write(insert, id, this.services.peers.id, Number(fresh)) === 0) {
      if (this.#takeOver(id)) await this.release(id);
      else await pause(RETRY_MS, signal);
      signal.throwIfAborted();
    }
  }

  /** False if a live process holds it. */
  #takeOver(id: string): boolean {
    const { store, peers } = this.services;
    return this.#db.transaction((tx) => {
      const owner = tx.get<VolumeRow>("SELECT * FROM claude_volumes WHERE name = ?", id)?.owner;
      if (owner && store.processes.has(owner)) return false;
      return tx.run("UPDATE claude_volumes SET owner = ? WHERE name = ?", peers.id, id) > 0;
    });
  }

  /** Where the forwarder of the launch that holds it listens. */
  socketOf(id: string): string {
    return join(this.services.config.home, "run", `claude-${id.slice(-12)}`);
  }

  /** A remote sandbox outlives a crash, and must then be found and stopped. */
  track(id: string, sandbox: Sandbox): void {
    this.#write("UPDATE claude_volumes SET handle = ? WHERE name = ?", sandbox.handle?.() ?? null, id);
  }

  /** Marks the volume as worth saving. Before this it may hold only half of a restored conversation. */
  markAhead(tx: Tx, id: string, job: Job): void {
    const current = "SELECT id FROM claude_jobs WHERE id = ? AND generation = ?";
    tx.run(`UPDATE claude_volumes SET job_id = (${current}) WHERE name = ?`, job.id, job.generation, id);
  }

  /** Saves and erases a volume, and says whether it held a conversation. One that cannot be saved is kept for a later try. */
  async release(id: string): Promise<boolean> {
    try {
      const { handle, fresh, job_id } = this.#db.one<VolumeRow>("SELECT * FROM claude_volumes WHERE name = ?", id);
      rmSync(this.socketOf(id), { force: true });
      if (handle) await (await this.backend.resume(handle))?.stop();
      // In a sandbox of its own: the launch's may have been killed, and here nothing is still writing.
      const saved =
        job_id !== null &&
        (await inSandbox(this.backend, { volumes: [volumeOf(id)] }, (box) => capture(this.services, box, id)));
      this.#write("UPDATE claude_volumes SET job_id = NULL, handle = NULL WHERE name = ?", id);
      if (!fresh) await this.backend.erase(volumeOf(id).name);
      this.#write("DELETE FROM claude_volumes WHERE name = ?", id);
      return saved;
    } catch (error) {
      this.#write("UPDATE claude_volumes SET owner = NULL WHERE name = ?", id);
      throw error;
    }
  }

  /** Releases what dead processes and failed saves have left. */
  async tidy(): Promise<void> {
    for (const { name } of this.#db.all<VolumeRow>("SELECT * FROM claude_volumes")) {
      if (!this.#takeOver(name)) continue;
      await this.release(name).catch((error: unknown) =>
        this.services.log.warn(`cannot save a Claude Code conversation yet: ${messageOf(error)}`),
      );
    }
  }
}
