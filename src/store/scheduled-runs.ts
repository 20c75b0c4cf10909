import type { Tx } from "./db.ts";
import type { User } from "./users.ts";

/** Each run of a scheduled task has a session of its own. These are the user's that have not been deleted. */
export function scheduledSessions(tx: Tx, user: User): Array<{ id: string; created_at: number }> {
  return tx.all(
    "SELECT id, created_at FROM sessions WHERE user_id = ? AND name IS NULL AND kind = 'scheduled'",
    user.id,
  );
}
