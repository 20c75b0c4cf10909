import * as v from "valibot";
import { notFound } from "../../base/errors.ts";
import type { Tx } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";

/** The columns that a user is shown. */
export const JobFacts = v.object({
  id: v.number(),
  session_id: v.string(),
  name: v.string(),
  generation: v.number(),
  workdir: v.nullable(v.string()),
  version: v.nullable(v.string()),
  launches: v.number(),
  cost_usd: v.number(),
  updated_at: v.number(),
});

export interface Job extends v.InferOutput<typeof JobFacts> {
  /** Of the saved conversation, which is the blob. */
  hash: string | null;
  blob_id: string | null;
  /** The task of its latest launch. */
  task_id: string | null;
}

/** The id that Claude Code knows the conversation by. */
export function conversationId(job: Pick<Job, "session_id" | "generation" | "name">): string {
  const digits = Bun.SHA256.hash(`${job.session_id}|${job.generation}|${job.name}`, "hex").slice(0, 32);
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export class Jobs {
  constructor(private readonly app: Pick<App, "store" | "clock">) {}

  named(sessionId: string | null, name: string): Job | undefined {
    return this.app.store.db.get("SELECT * FROM claude_jobs WHERE session_id = ? AND name = ?", sessionId, name.trim());
  }

  reread({ id, generation }: Job): Job {
    const job = this.app.store.db.get<Job>("SELECT * FROM claude_jobs WHERE id = ? AND generation = ?", id, generation);
    if (!job) throw notFound("the job was reset or deleted");
    return job;
  }

  /** Last used first. */
  of(user: User): Job[] {
    const { db, sessions } = this.app.store;
    const all = db.all<Job>("SELECT * FROM claude_jobs ORDER BY updated_at DESC");
    return all.filter((job) => sessions.find(job.session_id)?.userId === user.id);
  }

  assign(tx: Tx, sessionId: string, name: string, taskId: string): void {
    const sql = `INSERT INTO claude_jobs (session_id, name, task_id, updated_at) VALUES (?1, ?2, ?3, ?4)
      ON CONFLICT DO UPDATE SET task_id = ?3, updated_at = ?4`;
    tx.run(sql, sessionId, name.trim(), taskId, this.app.clock.now());
  }

  /** Changes nothing if the job has been reset since it was read. */
  #update(tx: Tx, { id, generation }: Job, assignments: string, ...values: Array<string | number>): void {
    tx.run(`UPDATE claude_jobs SET ${assignments} WHERE id = ? AND generation = ?`, ...values, id, generation);
  }

  launched(tx: Tx, job: Job, version: string, workdir: string): void {
    this.#update(tx, job, "launches = launches + 1, version = ?, workdir = ?", version, workdir);
  }

  addCost(tx: Tx, job: Job, usd: number): void {
    this.#update(tx, job, "cost_usd = cost_usd + ?", usd);
  }

  /** Lets whichever version is installed resume it. */
  upgrade(tx: Tx, job: Job): void {
    this.#update(tx, job, "version = NULL");
  }

  /** The caller removes the saved conversation. */
  reset(tx: Tx, job: Job): void {
    const cleared =
      "(workdir, version, hash, blob_id, task_id, launches, cost_usd) = (NULL, NULL, NULL, NULL, NULL, 0, 0)";
    this.#update(tx, job, `generation = generation + 1, ${cleared}`);
    tx.run("UPDATE claude_volumes SET job_id = NULL WHERE job_id = ?", job.id);
  }
}
