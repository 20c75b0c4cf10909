// A workspace is shared by all of a user's sessions, so it carries taint between them: a tainted session that uses it
// taints it, and it taints each session that uses it from then on. Any command may read any file, so nothing finer would hold.

import type { Config } from "../config.ts";
import type { Tx } from "../store/db.ts";
import type { Store } from "../store/index.ts";
import type { Session } from "../store/sessions.ts";

/** Records that files from outside are now within reach of the user's sandboxes. */
export function taintWorkspace(tx: Tx, userId: number): void {
  tx.run("INSERT OR IGNORE INTO tainted_workspaces VALUES (?)", userId);
}

export class WorkspaceTaint {
  constructor(
    private readonly store: Store,
    private readonly config: Pick<Config, "ATHENA_TAINT">,
  ) {}

  isTainted(userId: number): boolean {
    return this.store.db.get("SELECT 1 FROM tainted_workspaces WHERE user_id = ?", userId) !== undefined;
  }

  #spread({ id, userId, tainted }: Session): void {
    if (tainted && this.isTainted(userId)) return;
    this.store.db.transaction((tx) => {
      this.store.sessions.taint(id);
      taintWorkspace(tx, userId);
    });
  }

  /** Call it before a session uses its workspace. True if the session was clean until now. */
  enter({ id }: Pick<Session, "id">): boolean {
    const session = this.store.sessions.find(id);
    if (!session || !(session.tainted || this.isTainted(session.userId))) return false;
    this.#spread(session);
    return this.config.ATHENA_TAINT && !session.tainted;
  }

  /** Something from outside is reaching the session's sandbox. */
  received(sessionId: string): void {
    const session = this.store.sessions.find(sessionId);
    if (session) this.#spread(session);
  }

  /** Whether the session needs no consent for a site or a secret. */
  isFree({ tainted, reach, userId }: Session): boolean {
    return !this.config.ATHENA_TAINT || !(tainted || reach !== null || this.isTainted(userId));
  }

  /** Whether the session's sandbox may reach the whole internet. */
  online(sessionId: string): boolean {
    const session = this.store.sessions.find(sessionId);
    return session !== undefined && (this.store.sessions.isOpen(session) || this.isFree(session));
  }

  clear(userId: number): void {
    this.store.db.transaction((tx) => tx.run("DELETE FROM tainted_workspaces WHERE user_id = ?", userId));
  }
}
