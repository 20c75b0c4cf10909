import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Me, SessionSummary } from "../../http/shapes.ts";
import { send } from "./api.ts";
import { go, type Resource, useWindowEvent } from "./hooks.ts";
import { PAGES } from "./pages.ts";
import { wipeTab } from "./tab.ts";
import { Icon, IconButton, Logo } from "./ui/icon.tsx";
import { SIDEBAR_ID } from "./ui/page.tsx";
import { Loaded } from "./ui/states.tsx";
import { attempt } from "./ui/toasts.tsx";

const CHATS_AT_ONCE = 50;

interface SidebarProps {
  me: Me;
  current: string;
  sessions: Resource<{ sessions: SessionSummary[] }>;
  unread: readonly string[];
}

function signOut(): void {
  attempt(async () => {
    await send("POST", "/logout");
    wipeTab();
  });
}

/** On a phone it is a popover, so the browser handles Escape, a tap outside and the focus. */
export function Sidebar({ me, current, sessions, unread }: SidebarProps): VNode {
  const [shown, setShown] = useState(CHATS_AT_ONCE);
  useWindowEvent("keydown", (event) => {
    if (!(event instanceof KeyboardEvent && (event.ctrlKey || event.metaKey) && event.key === "k")) return;
    event.preventDefault();
    go("search");
  });
  const link = (place: string, content: ComponentChildren): VNode => (
    <a
      key={place}
      href={`#/${place}`}
      aria-current={place === current ? "page" : undefined}
      onClick={() => document.getElementById(SIDEBAR_ID)?.hidePopover()}
    >
      {content}
    </a>
  );
  const chatLink = ({ id, name }: SessionSummary): VNode =>
    link(`chat/${id}`, [
      <span title={name} dir="auto">
        {name}
      </span>,
      unread.includes(id) && <i class="unread" role="img" aria-label="Unread" />,
    ]);
  return (
    <nav id={SIDEBAR_ID} popover="auto" aria-label="Main">
      <div class="brand">
        <Logo />
        {me.agent}
      </div>
      {link("", [<Icon name="plus" />, "New chat"])}
      {link("search", [<Icon name="search" />, "Search"])}
      <h2>Chats</h2>
      <div class="chats">
        <Loaded from={sessions}>
          {({ sessions: all }) => (
            <>
              {all.length === 0 && <p class="muted">None yet.</p>}
              {all.slice(0, shown).map(chatLink)}
              {all.length > shown && (
                <button type="button" class="quiet" onClick={() => setShown(shown + CHATS_AT_ONCE)}>
                  Show more
                </button>
              )}
            </>
          )}
        </Loaded>
      </div>
      {PAGES.map(({ place, label, icon }) => link(place, [<Icon name={icon} />, label]))}
      <div class="account">
        <span title={me.identities.join(", ")}>{me.owner ? "Owner" : me.identities[0]}</span>
        <IconButton icon="leave" label="Sign out" onClick={signOut} />
      </div>
    </nav>
  );
}
