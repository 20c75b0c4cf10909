import type { Db } from "./db.ts";

/** The duty of a process that runs the background loops. */
export const BACKGROUND = "background";

export interface ProcessInfo {
  id: string;
  role: string;
  pid: number;
  socket: string;
  startedAt: number;
}

export class Processes {
  constructor(private readonly db: Db) {}

  add({ id, role, pid, socket, startedAt }: ProcessInfo): void {
    const sql = "INSERT OR IGNORE INTO processes (id, role, pid, socket, started_at) VALUES (?, ?, ?, ?, ?)";
    this.db.run(sql, id, role, pid, socket, startedAt);
  }

  /** Tells the other processes that this one does a duty, for as long as it lives. */
  announce(id: string, duty: string): void {
    this.db.transaction((tx) => tx.run("INSERT INTO duties (process_id, name) VALUES (?, ?)", id, duty));
  }

  /** The living process that announced this duty first. */
  firstWith(duty: string): string | undefined {
    return this.db.get<{ id: string }>("SELECT process_id AS id FROM duties WHERE name = ? ORDER BY rowid", duty)?.id;
  }

  /** Oldest first. */
  all(): ProcessInfo[] {
    return this.db.all("SELECT id, role, pid, socket, started_at AS startedAt FROM processes ORDER BY rowid");
  }

  has(id: string): boolean {
    return this.db.get("SELECT 1 FROM processes WHERE id = ?", id) !== undefined;
  }

  remove(id: string): void {
    this.db.run("DELETE FROM processes WHERE id = ?", id);
  }
}
