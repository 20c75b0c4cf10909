// The rows say only whom to look for. Whether a process lives is known from its socket.
import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Db } from "./db.ts";

/** The duty of a process that runs the background loops. */
export const BACKGROUND = "background";

const ADD_DUTY = "INSERT INTO duties (process_id, name) VALUES (?, ?)";

export interface ProcessInfo {
  id: string;
  role: string;
  pid: number;
  socket: string;
  startedAt: number;
}

/** A format before 3 has neither of these. */
type Listed = ProcessInfo & { file?: string | null; silent?: 0 | 1 };

export class Processes {
  /** The same under any path to the database, and different for any copy of it. */
  readonly #file: string;
  readonly #duties: Array<[id: string, duty: string]> = [];

  constructor(private readonly db: Db) {
    const { dev, ino } = statSync(db.sqlite.filename, { bigint: true });
    this.#file = `${dev}:${ino}`;
  }

  /** Lists a process. One that was given up comes back with its duties, behind whoever took them over. */
  add({ id, role, pid, socket, startedAt }: ProcessInfo): void {
    this.remove(id);
    const sql = "INSERT INTO processes (id, role, pid, socket, started_at, file) VALUES (?, ?, ?, ?, ?, ?)";
    this.db.run(sql, id, role, pid, socket, startedAt, this.#file);
    for (const [owner, duty] of this.#duties) if (owner === id) this.db.run(ADD_DUTY, id, duty);
  }

  /** Tells the other processes that this one does a duty, for as long as it lives. */
  announce(id: string, duty: string): void {
    this.db.transaction((tx) => tx.run(ADD_DUTY, id, duty));
    this.#duties.push([id, duty]);
  }

  /** The answering process that announced this duty first. */
  firstWith(duty: string): string | undefined {
    const sql =
      "SELECT id FROM duties JOIN processes ON id = process_id WHERE name = ? AND NOT silent ORDER BY duties.rowid";
    return this.db.get<{ id: string }>(sql, duty)?.id;
  }

  /** Every row, in any format, oldest first. */
  listed(): Listed[] {
    return this.db.all("SELECT *, started_at AS startedAt FROM processes ORDER BY rowid");
  }

  /** Those that answer, oldest first. */
  all(): ProcessInfo[] {
    return this.listed().filter(({ silent }) => !silent);
  }

  /** Where to reach a process, which may know the home by another path. Undefined if its row came in a copy of the database. */
  socketOf({ socket, file }: Listed, home: string): string | undefined {
    if (file && file !== this.#file) return undefined;
    const here = join(home, "run", basename(socket));
    return existsSync(here) ? here : socket;
  }

  /** Whether the process is there and answers. The work of any other is free to take. */
  has(id: string): boolean {
    return this.db.get("SELECT 1 FROM processes WHERE id = ? AND NOT silent", id) !== undefined;
  }

  markSilent(id: string): void {
    this.db.run("UPDATE processes SET silent = 1 WHERE id = ?", id);
  }

  remove(id: string): void {
    this.db.run("DELETE FROM processes WHERE id = ?", id);
  }
}
