import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { LiveState, Timeline } from "../../../http/shapes.ts";
import { showMatches } from "../matches.tsx";
import { IconButton } from "../ui/icon.tsx";
import { Empty } from "../ui/states.tsx";
import { attempt } from "../ui/toasts.tsx";
import type { RunCommand } from "./commands.tsx";
import { Items } from "./items.tsx";
import { Markdown } from "./markdown.tsx";

/** Within this many pixels of the end, the reader counts as following along. */
const NEAR_END = 60;

interface ThreadProps {
  timeline: Timeline;
  live: LiveState;
  progress: string;
  at: number | undefined;
  /** Each message that the user sends takes them to the end. */
  sentCount: number;
  run: RunCommand;
  loadOlder(): Promise<void>;
  loadNewer(): Promise<void>;
}

export function Thread({ timeline, live, progress, at, sentCount, run, loadOlder, loadNewer }: ThreadProps): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const position = useRef({ follows: at === undefined, top: 0, fromEnd: 0 });
  const [isAway, setAway] = useState(false);
  const toEnd = (): void => {
    position.current.follows = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  const onScroll = ({ scrollTop: top, scrollHeight, clientHeight }: HTMLElement): void => {
    const fromEnd = scrollHeight - top;
    // Growth can outrun a scroll event, so only moving up stops the following.
    const follows = fromEnd - clientHeight < NEAR_END || (position.current.follows && top >= position.current.top);
    position.current = { follows, top, fromEnd };
    setAway(!follows);
  };
  const holdIfUnfolding = ({ target }: Event): void => {
    if (target instanceof Element && target.closest("summary")) position.current.follows = false;
  };
  const readOn = (): Promise<void> => {
    position.current.follows = false;
    return loadNewer();
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => position.current.follows && toEnd());
    for (const box of [scroller.current, content.current]) if (box) observer.observe(box);
    const hit = content.current?.querySelector(".hit");
    if (hit) showMatches(hit);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (sentCount > 0) toEnd();
  }, [sentCount]);
  // Older rows come in above, and what was being read stays put.
  useLayoutEffect(() => {
    const { fromEnd } = position.current;
    if (fromEnd > 0) scroller.current?.scrollTo({ top: scroller.current.scrollHeight - fromEnd });
  }, [timeline.older]);

  const isRunning = live.status === "running";
  const { items } = timeline;
  const isUnfinished = !isRunning && live.status !== "ok" && timeline.next !== null;
  const retryable = isUnfinished ? items.findLast(({ type }) => type === "ending") : undefined;
  const rows = useMemo(
    () => (
      <Items items={items} approvals={live.approvals} isRunning={isRunning} retryable={retryable} at={at} run={run} />
    ),
    [items, live.approvals, isRunning, retryable],
  );
  return (
    <div class="thread-frame">
      <div
        ref={scroller}
        class="scroller"
        tabIndex={0}
        role="region"
        aria-label="Messages"
        onScroll={({ currentTarget }) => onScroll(currentTarget)}
      >
        <div ref={content} class="thread">
          {timeline.older !== null && (
            <button type="button" class="older" onClick={() => attempt(loadOlder)}>
              Show earlier messages
            </button>
          )}
          {timeline.next === 0 && items.length === 0 && (
            <Empty icon="pencil" title="Nothing here yet" hint="Write a message to begin." />
          )}
          <div class="items" role="log" onClick={holdIfUnfolding}>
            {rows}
          </div>
          {timeline.next === null && (
            <button type="button" class="older" onClick={() => attempt(readOn)}>
              Show later messages
            </button>
          )}
          {live.draft && <Markdown text={live.draft} />}
          {(isRunning || live.jobs.length > 0) && (
            <p class="working muted" role="status">
              <i />
              <i />
              <i />
              <span class={isRunning && !progress ? "visually-hidden" : undefined}>
                {progress || (isRunning ? "Working" : "A job is running")}
              </span>
              {!isRunning && (
                <IconButton icon="stop" label="Stop the job" onClick={() => attempt(() => run("/stop"))} />
              )}
            </p>
          )}
          {live.waiting.map((text) => (
            <div class="from-user waiting">
              <p class="bubble plain">{text}</p>
              <span class="muted">Joins at the next step</span>
            </div>
          ))}
        </div>
      </div>
      {isAway && <IconButton icon="down" label="Go to the end" class="to-end" onClick={toEnd} />}
    </div>
  );
}
