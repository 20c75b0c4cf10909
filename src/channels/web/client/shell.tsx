import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Activity, Me } from "../../http/shapes.ts";
import type { SessionSummary } from "./api.ts";
import { Chat } from "./chat/chat.tsx";
import { NewChat } from "./chat/new-chat.tsx";
import { useResource } from "./hooks.ts";
import { PAGES } from "./pages.ts";
import { Search } from "./search.tsx";
import { Sidebar } from "./sidebar.tsx";
import { subscribe } from "./stream.ts";
import { toast } from "./ui/toasts.tsx";

/** The chats in which something has happened since the user last had them open. */
function useUnread(openId: string | undefined, onActivity: () => void): string[] {
  const [unread, setUnread] = useState<string[]>([]);
  const open = useRef(openId);
  useEffect(() => {
    open.current = openId;
    setUnread((ids) => ids.filter((id) => id !== openId));
  }, [openId]);
  useEffect(() => {
    const activity = ({ session_id: id, name, text }: Activity): void => {
      onActivity();
      if (id === open.current) return;
      setUnread((ids) => [...new Set(ids).add(id)]);
      if (text) toast({ text, link: { label: `Open “${name}”`, href: `#/chat/${id}` } });
    };
    return subscribe({ path: () => "/events", on: { activity }, onConnection: onActivity });
  }, [onActivity]);
  return unread;
}

export function Shell({ me, place }: { me: Me; place: string[] }): VNode {
  const [view = "", id, seq] = place;
  const chatId = view === "chat" ? id : undefined;
  const sessions = useResource<{ sessions: SessionSummary[] }>("/sessions?order=recent");
  const unread = useUnread(chatId, sessions.reload);
  const content = (): VNode => {
    const page = PAGES.find(({ place: own }) => own === view);
    if (page) return <page.View />;
    if (view === "search") return <Search sessions={sessions.data?.sessions ?? []} />;
    if (!chatId) return <NewChat onChange={sessions.reload} />;
    return <Chat key={place.join()} id={chatId} at={seq ? Number(seq) : undefined} onChange={sessions.reload} />;
  };
  return (
    <div class="shell">
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <Sidebar me={me} current={chatId ? `chat/${chatId}` : view} sessions={sessions} unread={unread} />
      <main tabIndex={-1}>{content()}</main>
    </div>
  );
}
