import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { MarkedHit } from "../../../features/memory/search/said.ts";
import type { SessionSummary } from "../../http/shapes.ts";
import { moment } from "./format.ts";
import { useResource } from "./hooks.ts";
import { keepMatches, Marked } from "./matches.tsx";
import { keep, kept } from "./tab.ts";
import { Page } from "./ui/page.tsx";
import { Empty, Loaded } from "./ui/states.tsx";

const PAUSE_MS = 200;
const NAMES_SHOWN = 10;
const HITS_AT_ONCE = 20;
/** The most that the server ranks. */
const MAX_HITS = 100;
const EXCERPT_CHARS = 200;
/** Where the user was, for Back to return to. */
const LAST = "search";
const FRESH = { query: "", shown: HITS_AT_ONCE, opened: "" };

function Hits({ query, hits }: { query: string; hits: readonly MarkedHit[] }): VNode {
  const [last] = useState(() => kept(LAST, FRESH));
  const [shown, setShown] = useState(last.shown);
  useLayoutEffect(() => document.getElementById(last.opened)?.focus(), []);
  const row = ({ session_id, session_name, seq, role, text, matches, created_at }: MarkedHit): VNode => {
    const place = `chat/${session_id}/${seq}`;
    const open = (): void => {
      keep(LAST, { query, shown, opened: place });
      keepMatches(matches);
    };
    return (
      <a key={place} id={place} href={`#/${place}`} onClick={open}>
        <span dir="auto">
          <Marked text={text} matches={matches} />
        </span>
        <span class="muted">
          {role === "user" ? "You, in" : "In"} <bdi>{session_name}</bdi> · {moment(created_at)}
        </span>
      </a>
    );
  };
  return (
    <>
      {hits.slice(0, shown).map(row)}
      {hits.length > shown && (
        <button type="button" class="quiet" onClick={() => setShown(shown + HITS_AT_ONCE)}>
          Show more results
        </button>
      )}
      {hits.length === MAX_HITS && shown >= MAX_HITS && (
        <p class="muted">These are the best {MAX_HITS}. Add a word to find others.</p>
      )}
    </>
  );
}

function Results({ query, sessions }: { query: string; sessions: readonly SessionSummary[] }): VNode {
  const found = useResource<{ results: MarkedHit[] }>(
    `/search?limit=${MAX_HITS}&width=${EXCERPT_CHARS}&${new URLSearchParams({ q: query })}`,
  );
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
            <Hits key={query} query={query} hits={results} />
          </div>
        )
      }
    </Loaded>
  );
}

export function Search({ sessions }: { sessions: readonly SessionSummary[] }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(() => kept(LAST, FRESH).query);
  const [query, setQuery] = useState(typed);
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, []);
  const type = (text: string): void => {
    setTyped(text);
    keep(LAST, { ...FRESH, query: text.trim() });
  };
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
        onInput={({ currentTarget }) => type(currentTarget.value)}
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
