import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Hit } from "../../../features/memory/search/said.ts";
import type { SessionSummary } from "../../http/shapes.ts";
import { moment } from "./format.ts";
import { useResource } from "./hooks.ts";
import { Page } from "./ui/page.tsx";
import { Empty, Loaded } from "./ui/states.tsx";

const PAUSE_MS = 200;
const NAMES_SHOWN = 10;

function Results({ query, sessions }: { query: string; sessions: readonly SessionSummary[] }): VNode {
  const found = useResource<{ results: Hit[] }>(`/search?${new URLSearchParams({ q: query, limit: "20" })}`);
  const named = sessions.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase())).slice(0, NAMES_SHOWN);
  return (
    <Loaded from={found}>
      {({ results }) =>
        named.length + results.length === 0 ? (
          <Empty icon="search" title="Nothing found" hint="Try fewer words, or other ones." />
        ) : (
          <div class="card rows">
            {named.map(({ id, name }) => (
              <a key={id} href={`#/chat/${id}`}>
                <b>{name}</b>
                <span class="muted">Chat</span>
              </a>
            ))}
            {results.map(({ session_id, session_name, seq, role, text, created_at }) => (
              <a key={`${session_id}/${seq}`} href={`#/chat/${session_id}/${seq}`}>
                <span class="clamped">{text}</span>
                <span class="muted">
                  {role === "user" ? "You, in" : "In"} {session_name} · {moment(created_at)}
                </span>
              </a>
            ))}
          </div>
        )
      }
    </Loaded>
  );
}

export function Search({ sessions }: { sessions: readonly SessionSummary[] }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  useEffect(() => input.current?.focus(), []);
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <Page title="Search">
      <input
        ref={input}
        type="search"
        aria-label="Search your chats"
        placeholder="Search your chats"
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
      {query ? (
        <Results query={query} sessions={sessions} />
      ) : (
        <Empty
          icon="search"
          title="Find anything that was said"
          hint="Chats' names and their messages, from every channel."
        />
      )}
    </Page>
  );
}
