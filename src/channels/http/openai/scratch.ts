// Sessions that last for one request.
import { messageOf } from "../../../base/errors.ts";
import { PEER_LOST } from "../../../engine/peers.ts";
import type { App } from "../../../features/app.ts";
import type { Tx } from "../../../store/db.ts";
import type { Session } from "../../../store/sessions.ts";
import { type User, userWithId } from "../../../store/users.ts";

type Needs = Pick<App, "store" | "deletion" | "peers" | "log">;

export function createScratch(
  tx: Tx,
  { store, peers }: Pick<App, "store" | "peers">,
  user: User,
  isPlain = false,
): Session {
  const session = store.sessions.createScratch(user, isPlain ? "plain" : "scratch");
  tx.run("INSERT INTO scratch_sessions VALUES (?, ?)", session.id, peers.id);
  return session;
}

/** Never throws: a session that cannot be deleted now is swept once this process has gone. */
export function discardScratch({ store, deletion, log }: Needs, sessionId: string): void {
  try {
    const session = store.sessions.find(sessionId);
    if (session) deletion.session(userWithId(session.userId), sessionId);
  } catch (error) {
    log.warn(`cannot delete a scratch session yet: ${messageOf(error)}`);
  }
}

/** Deletes the sessions that dead processes left behind: now, and whenever another process dies. */
export function sweepScratchSessions(services: Needs): void {
  const sweep = (): void => {
    const all = services.store.db.all<{ session_id: string; process_id: string }>("SELECT * FROM scratch_sessions");
    const living = new Set(services.store.processes.all().map(({ id }) => id));
    for (const row of all) if (!living.has(row.process_id)) discardScratch(services, row.session_id);
  };
  services.peers.on(PEER_LOST, sweep);
  sweep();
}
