import type { Db } from "./db.ts";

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
    this.db.run(
      "INSERT OR IGNORE INTO processes (id, role, pid, socket, started_at) VALUES (?, ?, ?, ?, ?)",
      id,
      role,
      pid,
      socket,
      startedAt,
    );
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
