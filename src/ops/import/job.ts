import type { SQLQueryBindings } from "bun:sqlite";
import type { Tx } from "../../store/db.ts";
import type { Store } from "../../store/index.ts";
import type { User } from "../../store/users.ts";
import type { Source } from "./source.ts";

export class Tally extends Map<string, number> {
  add(what: string, amount = 1): void {
    if (amount > 0) this.set(what, (this.get(what) ?? 0) + amount);
  }
}

export interface Report {
  imported: Tally;
  /** Brought over, but not quite as it was. */
  adjusted: Tally;
  leftOut: Tally;
}

export interface SourceRow {
  id: string | number;
  created_at: number;
}

export type Columns = Record<string, SQLQueryBindings>;

/** What every part of one import shares. */
export class Job implements Report {
  readonly imported = new Tally();
  readonly adjusted = new Tally();
  readonly leftOut = new Tally();
  /** By their ids in the source. */
  readonly users = new Map<number, User>();

  constructor(
    readonly tx: Tx,
    readonly source: Source,
    readonly store: Store,
  ) {}

  /** What an earlier import noted of this row. */
  earlier(kind: string, { id, created_at }: SourceRow): { mark: number; session_id: string | null } | undefined {
    return this.tx.get("SELECT mark, session_id FROM imports WHERE kind = ? AND key = ?", kind, `${id}@${created_at}`);
  }

  note(kind: string, { id, created_at }: SourceRow, mark: number, sessionId: string | null = null): void {
    this.tx.run("INSERT OR REPLACE INTO imports VALUES (?, ?, ?, ?)", kind, `${id}@${created_at}`, mark, sessionId);
  }

  /** Returns the new row's id. */
  insert(table: string, columns: Columns): number {
    const names = Object.keys(columns);
    const sql = `INSERT INTO ${table} (${names.join(", ")}) VALUES (${names.map(() => "?").join(", ")})`;
    return this.tx.insert(sql, ...Object.values(columns));
  }
}
