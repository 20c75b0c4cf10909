import type { Clock } from "../../base/clock.ts";
import { notFound } from "../../base/errors.ts";
import type { Db } from "../../store/db.ts";
import type { User } from "../../store/users.ts";

export interface Job {
  id: number;
  session_id: string;
  name: string;
  generation: number;
  workdir: string | null;
  version: string | null;
  hash: string | null;
  blob_id: string | null;
  task_id: string | null;
  launches: number;
  cost_usd: number;
  updated_at: number;
}

/** The id that Claude Code knows the conversation by. */
export function conversationId({
  session_id,
  generation,
  name,
}: Pick<Job, "session_id" | "generation" | "name">): string {
  const digits = Bun.SHA256.hash(`${session_id}|${generation}|${name}`, "hex").slice(0, 32);
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** Call the methods that write inside a transaction. */
export class Jobs {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  named(sessionId: string | null, name: string): Job | undefined {
    return this.db.get("SELECT * FROM claude_jobs WHERE session_id = ? AND name = ?", sessionId, name.trim());
  }

  reread({ id, generation }: Job): Job {
    const job = this.db.get<Job>("SELECT * FROM claude_jobs WHERE id = ? AND generation = ?", id, generation);
    if (!job) throw notFound("the job was reset or deleted");
    return job;
  }

  /** Last used first. */
  of(user: User): Job[] {
    return this.db.all(
      `SELECT claude_jobs.* FROM claude_jobs CROSS JOIN sessions ON sessions.id = session_id
       WHERE user_id = ? ORDER BY claude_jobs.updated_at DESC`,
      user.id,
    );
  }

  /** Launches in progress, fresh ones included. */
  running(user: User): number {
    return this.db.one<{ count: number }>(
      `SELECT count(*) AS count FROM runs INDEXED BY one_run_at_a_time CROSS JOIN sessions ON id = session_id
       WHERE status = 'running' AND user_id = ? AND kind = 'job'`,
      user.id,
    ).count;
  }

  assign(sessionId: string, name: string, taskId: string): void {
    this.db.run(
      `INSERT INTO claude_jobs (session_id, name, task_id, updated_at) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT DO UPDATE SET task_id = ?3, updated_at = ?4`,
      sessionId,
      name.trim(),
      taskId,
      this.clock.now(),
    );
  }

  /** Changes nothing if the job has been reset since it was read. */
  #update({ id, generation }: Job, assignments: string, ...values: Array<string | number>): void {
    this.db.run(`UPDATE claude_jobs SET ${assignments} WHERE id = ? AND generation = ?`, ...values, id, generation);
  }

  launched(job: Job, version: string, workdir: string): void {
    this.#update(job, "launches = launches + 1, version = ?, workdir = ?", version, workdir);
  }

  addCost(job: Job, usd: number): void {
    this.#update(job, "cost_usd = cost_usd + ?", usd);
  }

  /** Lets whichever version is installed resume it. */
  upgrade(job: Job): void {
    this.#update(job, "version = NULL");
  }

  /** The caller removes the saved conversation. */
  reset(job: Job): void {
    this.#update(
      job,
      "generation = generation + 1, (workdir, version, hash, blob_id, task_id, launches, cost_usd) = (NULL, NULL, NULL, NULL, NULL, 0, 0)",
    );
    this.db.run("UPDATE claude_volumes SET job_id = NULL WHERE job_id = ?", job.id);
  }
}
