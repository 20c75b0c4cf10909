// The table that says which process holds each sandbox, and what became of the last one.
import type { Store } from "../store/index.ts";

const RESTARTED = "the Athena process that ran it ended";

interface Row {
  owner: string | null;
  handle: string | null;
  lost: string | null;
}

export function lossNote(reason: string): string {
  return `The sandbox was stopped because ${reason}. Its shell, Python and browser state and /tmp are gone; /workspace is kept.`;
}

export class Registry {
  constructor(private readonly store: Store) {}

  find(key: string): Row | undefined {
    return this.store.db.get("SELECT owner, handle, lost FROM sandboxes WHERE key = ?", key);
  }

  #write(sql: string, ...params: Array<string | null>): void {
    this.store.db.transaction(() => this.store.db.run(sql, ...params));
  }

  #liveOwner(row: Row | undefined): string | undefined {
    return row?.owner && this.store.processes.has(row.owner) ? row.owner : undefined;
  }

  /** A sandbox with no handle cannot outlive its process, so it is lost if its owner has died. */
  #lossOf(row: Row | undefined): string | null {
    return row?.lost ?? (row?.owner && !row.handle && !this.#liveOwner(row) ? RESTARTED : null);
  }

  holderOf(key: string): string | undefined {
    return this.#liveOwner(this.find(key));
  }

  /** The live process that holds the sandbox, which is `claimant` if there was none. */
  claim(key: string, sessionId: string, claimant: string): string {
    const sql =
      "INSERT INTO sandboxes (key, session_id, owner) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET owner = ?3, lost = ?4";
    const take = (): string => {
      this.#write(sql, key, sessionId, claimant, this.#lossOf(this.find(key)));
      return claimant;
    };
    return this.holderOf(key) ?? this.store.db.transaction(() => this.holderOf(key) ?? take());
  }

  setHandle(key: string, handle: string): void {
    this.#write("UPDATE sandboxes SET handle = ? WHERE key = ?", handle, key);
  }

  /** Records that the sandbox has stopped. A reason is kept until the model has been told it. */
  release(key: string, reason: string | undefined): void {
    if (reason === undefined) this.#write("DELETE FROM sandboxes WHERE key = ?", key);
    else this.#write("UPDATE sandboxes SET owner = NULL, handle = NULL, lost = ? WHERE key = ?", reason, key);
  }

  /** Why the sandbox was lost. Only the first caller is told. */
  takeLoss(key: string): string | undefined {
    const row = this.find(key);
    const reason = this.#lossOf(row);
    if (reason === null) return undefined;
    this.#write("UPDATE sandboxes SET lost = NULL, owner = ? WHERE key = ?", this.#liveOwner(row) ?? null, key);
    return reason;
  }

  /** The sessions of this user that may have a sandbox running. */
  keysOf(userId: number): string[] {
    const held = this.store.db.all<{ key: string }>("SELECT key FROM sandboxes WHERE owner IS NOT NULL");
    return held.map(({ key }) => key).filter((key) => this.store.sessions.find(key)?.userId === userId);
  }
}
