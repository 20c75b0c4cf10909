import type { User } from "../store/users.ts";
import type { Core } from "./core.ts";

export class Deletion {
  constructor(private readonly core: Pick<Core, "store" | "events" | "contexts" | "hooks">) {}

  /** Stops its runs and its tasks', and takes everything under it except its spend. */
  session(user: User, sessionId: string): void {
    const { store, events, contexts, hooks } = this.core;
    store.db.transaction((tx) => {
      const gone = [store.sessions.owned(user, sessionId), ...store.sessions.children(sessionId)];
      for (const { id } of gone) events.emit({ type: "ended", sessionId: id, runId: store.runs.live(id)?.id ?? null });
      store.sessions.delete(sessionId);
      tx.afterCommit(() => {
        for (const each of gone) {
          contexts.forget(each.id);
          for (const hook of hooks) hook.onSessionDeleted?.(each);
        }
        void store.sweeper.sweep();
      });
    });
  }

  /** Removes a user with all of their sessions, and then has each feature erase what it keeps of theirs elsewhere. */
  async user(user: User): Promise<void> {
    const { store, hooks } = this.core;
    store.db.transaction(() => {
      for (const { id } of store.sessions.list(user)) this.session(user, id);
      store.users.delete(user);
    });
    await Promise.all(hooks.map(async (hook) => hook.onUserDeleted?.(user)));
  }
}
