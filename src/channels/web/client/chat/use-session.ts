import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Item, LiveState, Timeline } from "../../../http/shapes.ts";
import { get, hasCode, send } from "../api.ts";
import { subscribe } from "../stream.ts";

/** How many rows follow a search hit on its page. */
const ROWS_AFTER_HIT = 30;
const AT_REST: LiveState = { status: "idle", error: null, draft: "", waiting: [], approvals: [], jobs: [] };

export interface SessionView {
  timeline?: Timeline;
  live: LiveState;
  /** A passing line from the tool that is running. */
  progress: string;
  isConnected: boolean;
  error?: unknown;
}

interface Controls {
  loadOlder(): Promise<void>;
  reload(): void;
}

const UNLOADED: SessionView = { live: AT_REST, progress: "", isConnected: true };

type Change = (view: SessionView) => Partial<SessionView>;

function follow(id: string, from: number, update: (change: Change) => void): () => void {
  let next = from;
  const base = `/sessions/${id}`;
  const fail = (error: unknown): void => update(() => ({ error }));
  return subscribe({
    path: () => `${base}/events?from=${next}`,
    on: {
      item(item: Item) {
        next = item.seq + 1;
        update(({ timeline, live }) => ({
          timeline: timeline && { ...timeline, items: [...timeline.items, item] },
          live: { ...live, draft: "" },
        }));
      },
      state: (live: LiveState) => update(() => ({ live, progress: "" })),
      delta: ({ text }: { text: string }) => update(({ live }) => ({ live: { ...live, draft: live.draft + text } })),
      progress: ({ text }: { text: string }) => update(() => ({ progress: text })),
    },
    onConnection(isConnected) {
      update(() => ({ isConnected }));
      // An event stream does not say why it was refused.
      if (!isConnected)
        send("GET", `${base}/timeline?limit=1`).catch((error: unknown) => hasCode(error, "not_found") && fail(error));
    },
    onClosed: fail,
  });
}

/** A session's newest page, kept up to date; or, given `at`, the page around that row. */
export function useSession(id: string, at: number | undefined): SessionView & Controls {
  const [view, setView] = useState(UNLOADED);
  const [version, setVersion] = useState(0);
  const unfollow = useRef<() => void>(undefined);
  const update = (change: Change): void => setView((last) => ({ ...last, ...change(last) }));
  const page = (before: number | undefined): Promise<Timeline> =>
    get(`/sessions/${id}/timeline${before === undefined ? "" : `?before=${before}`}`);

  useLayoutEffect(() => {
    let wanted = true;
    setView(UNLOADED);
    page(at === undefined ? undefined : at + ROWS_AFTER_HIT).then(
      (timeline) => {
        if (!wanted) return;
        update(() => ({ timeline }));
        if (timeline.next !== null) unfollow.current = follow(id, timeline.next, update);
      },
      (error: unknown) => update(() => ({ error })),
    );
    return () => {
      wanted = false;
      unfollow.current?.();
    };
  }, [id, at, version]);

  return {
    ...view,
    reload: () => setVersion(version + 1),
    async loadOlder() {
      const before = view.timeline?.older;
      if (!before) return;
      const { items, older } = await page(before);
      update(({ timeline }) =>
        timeline?.older === before ? { timeline: { ...timeline, older, items: [...items, ...timeline.items] } } : {},
      );
    },
  };
}
