// Sessions that last for one request.
import { messageOf } from "../../../base/errors.ts";
import { PEER_LOST } from "../../../engine/peers.ts";
import type { App } from "../../../features/app.ts";
import type { Session } from "../../../store/sessions.ts";
import { type User, userWithId } from "../../../store/users.ts";

type Needs = Pick<App, "store" | "deletion" | "peers" | "log">;

/** Call it inside a transaction. */
export function createScratch({ store, peers }: Needs, user: User): Session {
  const session = store.sessions.createScratch(user);
  store.db.run("INSERT INTO scratch_sessions VALUES (?, ?)", session.id, peers.id);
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

/** Deletes those of dead processes, whose callers are gone too: now, and whenever another dies. */
export function sweepScratchSessions(services: Needs): void {
  const sweep = (): void => {
    const left = services.store.db.all<{ id: string }>(
      "SELECT session_id AS id FROM scratch_sessions WHERE process_id NOT IN (SELECT id FROM processes)",
    );
    for (const { id } of left) discardScratch(services, id);
  };
  services.peers.on(PEER_LOST, sweep);
  sweep();
}
