import { useLayoutEffect, useState } from "preact/hooks";
import type { Item, LiveState, Timeline } from "../../../http/shapes.ts";
import { get, hasCode, send } from "../api.ts";
import { subscribe } from "../stream.ts";

/** How many rows follow a search hit on its page. */
const ROWS_AFTER_HIT = 30;
const ROWS_AT_ONCE = 60;
const AT_REST: LiveState = { status: "idle", error: null, draft: "", waiting: [], approvals: [], jobs: [] };

export interface SessionView {
  timeline?: Timeline;
  /** The row before which a page that is not the newest stops. */
  end?: number;
  live: LiveState;
  /** A passing line from the tool that is running. */
  progress: string;
  isConnected: boolean;
  error?: unknown;
}

interface Controls {
  loadOlder(): Promise<void>;
  /** For a page that is not the newest. Once it has caught up, it is kept up to date. */
  loadNewer(): Promise<void>;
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
  const update = (change: Change): void => setView((last) => ({ ...last, ...change(last) }));
  const page = (before: number | undefined): Promise<Timeline> =>
    get(`/sessions/${id}/timeline?limit=${ROWS_AT_ONCE}${before === undefined ? "" : `&before=${before}`}`);

  useLayoutEffect(() => {
    let wanted = true;
    setView(UNLOADED);
    const end = at === undefined ? undefined : at + ROWS_AFTER_HIT;
    page(end).then(
      (timeline) => wanted && update(() => ({ timeline, end })),
      (error: unknown) => update(() => ({ error })),
    );
    return () => {
      wanted = false;
    };
  }, [id, at, version]);
  const next = view.timeline?.next ?? null;
  useLayoutEffect(() => (next === null ? undefined : follow(id, next, update)), [id, next]);

  return {
    ...view,
    reload: () => setVersion(version + 1),
    async loadNewer() {
      const from = view.end;
      if (from === undefined) return;
      const later = await page(from + ROWS_AT_ONCE);
      const items = later.items.filter(({ seq }) => seq >= from);
      update(({ timeline, end }) =>
        timeline && end === from
          ? {
              timeline: { ...timeline, next: later.next, items: [...timeline.items, ...items] },
              end: from + ROWS_AT_ONCE,
            }
          : {},
      );
    },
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
