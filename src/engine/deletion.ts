import type { Session } from "../store/sessions.ts";
import type { Core } from "./core.ts";

/** Call it inside a transaction. */
export function deleteSession({ store, events, contexts, toolbox }: Core, session: Session): void {
  const gone = [session, ...store.sessions.children(session.id)];
  for (const { id } of gone) events.emit({ type: "ended", sessionId: id, runId: store.runs.live(id)?.id ?? null });
  store.sessions.delete(session.id);
  store.db.afterCommit(() => {
    for (const each of gone) {
      contexts.forget(each.id);
      for (const feature of toolbox.installed) feature.onSessionDeleted?.(each);
    }
  });
  store.db.scrub();
}

/** In slices, since a chat can have thousands of tasks. Each chat goes after its own. */
export function deleteChats(core: Core, chats: readonly Session[]): Promise<void> {
  const { sessions, chores } = core.store;
  const left = chats.flatMap((chat) => [chat, ...sessions.children(chat.id)]);
  const step = (): void => {
    const session = left.pop();
    if (session && sessions.find(session.id)) deleteSession(core, session);
  };
  return chores.finish([{ isDue: () => left.length > 0, step, erases: true }]);
}
