import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Me, SessionSummary } from "../../http/shapes.ts";
import { Chat } from "./chat/chat.tsx";
import { NewChat } from "./chat/new-chat.tsx";
import { explain } from "./format.ts";
import { useResource } from "./hooks.ts";
import { TaskResult } from "./lists/task-result.tsx";
import { followNews } from "./news.ts";
import { PAGES } from "./pages.ts";
import { Search } from "./search.tsx";
import { Sidebar } from "./sidebar.tsx";

/** The chats that have grown since the app opened, or since the user last had them open. */
function useUnread(sessions: readonly SessionSummary[] | undefined, openId: string | undefined): string[] {
  const seen = useRef<Map<string, number>>(undefined);
  if (!sessions) return [];
  const counts = (seen.current ??= new Map(sessions.map(({ id, messages }) => [id, messages])));
  const open = sessions.find(({ id }) => id === openId);
  if (open) counts.set(open.id, open.messages);
  return sessions.filter(({ id, messages }) => messages > (counts.get(id) ?? 0)).map(({ id }) => id);
}

export function Shell({ me, place }: { me: Me; place: string[] }): VNode {
  const [view = "", id, seq] = place;
  const chatId = view === "chat" ? id : undefined;
  const sessions = useResource<{ sessions: SessionSummary[] }>("/sessions?order=recent");
  const unread = useUnread(sessions.data?.sessions, chatId);
  useEffect(() => followNews(sessions.reload), []);
  const content = (): VNode => {
    const page = PAGES.find(({ place: own }) => own === view);
    if (page) return <page.View />;
    if (view === "search") return <Search sessions={sessions.data?.sessions ?? []} />;
    if (view === "task" && id) return <TaskResult key={id} id={id} chatId={place[2] ?? ""} />;
    if (!chatId) return <NewChat onChange={sessions.reload} />;
    const listed = sessions.data?.sessions.find((session) => session.id === chatId);
    return (
      <Chat
        key={place.join()}
        id={chatId}
        listedAs={listed?.name}
        at={seq ? Number(seq) : undefined}
        onChange={sessions.reload}
      />
    );
  };
  return (
    <div class="shell">
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <Sidebar me={me} current={chatId ? `chat/${chatId}` : view} sessions={sessions} unread={unread} />
      <main tabIndex={-1}>
        {sessions.data && sessions.error !== undefined && (
          <p class="stale" role="status">
            {explain(sessions.error)} What you see may be out of date.
          </p>
        )}
        {content()}
      </main>
    </div>
  );
}
