// Live events for one client. An event of the engine only prompts a look at the stored rows, and those are what is sent.
// So a client that resumes from a `seq` gets exactly what it missed, whichever process wrote it.
import { excerpt } from "../../base/text.ts";
import type { SessionEvent } from "../../engine/delivery/events.ts";
import { PEER_LOST } from "../../engine/peers.ts";
import type { App } from "../../features/app.ts";
import type { Output } from "../../store/entries.ts";
import { runningJobs } from "../../store/tasks.ts";
import type { User } from "../../store/users.ts";
import type { Log } from "../../telemetry/log.ts";
import { errorBody } from "./errors.ts";
import type { Activity, LiveState } from "./shapes.ts";
import { EventStream } from "./sse.ts";
import { itemsOf } from "./timeline.ts";

/** Tells every process, with a user's id, of a change to their sessions or tokens that the engine has no event for. */
export const CHANGED = "user-changed";
const HEADLINE_BYTES = 200;
const ROWS_AT_ONCE = 500;
const CHARS_AT_ONCE = 128 * 1024;
/** What a session's feed counts as in its user's share. Left unread, it fills the buffers of its socket. */
const FEED_BYTES = 1024 * 1024;
const WAITING_SHOWN_CHARS = 2000;

export type FeedServices = Pick<App, "events" | "cards" | "store" | "peers" | "log">;

export interface Follower {
  user: User;
  /** Throws once the caller's credentials are revoked. */
  authenticate(): unknown;
  /** Aborts when the server stops, which a feed must not hold up. */
  closing: AbortSignal;
}

/** A stream that lasts until the client leaves, the server stops or the caller may no longer see it. */
class Feed extends EventStream {
  constructor(
    private readonly follower: Follower,
    private readonly log: Log,
    countsAs?: number,
  ) {
    super(countsAs);
    const close = (): void => this.close();
    follower.closing.addEventListener("abort", close);
    this.onClose(() => follower.closing.removeEventListener("abort", close));
    if (follower.closing.aborted) setTimeout(close);
  }

  /** Checks the caller again, then does `work`. A failure of either ends the feed. */
  whileAllowed(work?: () => void): void {
    if (!this.isOpen) return;
    try {
      this.follower.authenticate();
      work?.();
    } catch (error) {
      this.send("closed", errorBody(error, this.log));
      this.close();
    }
  }
}

function liveState({ events, cards, store }: FeedServices, user: User, sessionId: string): LiveState {
  const [run] = store.runs.turns(sessionId, 1);
  return {
    status: run?.status ?? "idle",
    error: run?.error ?? null,
    draft: events.draft(sessionId),
    waiting: store.inbox.waitingTexts(sessionId, WAITING_SHOWN_CHARS),
    approvals: cards.openFor(user).map(({ id }) => id),
    jobs: runningJobs(store.db, sessionId),
  };
}

/** `from` is the first row to send. */
export function sessionFeed(services: FeedServices, follower: Follower, sessionId: string, from: number): Response {
  const { events, store, peers, log } = services;
  const { user } = follower;
  const feed = new Feed(follower, log, FEED_BYTES);
  let next = from;
  /** A backlog goes out a part at a time, and no faster than the client reads. */
  let isBehind = false;
  let jobs: readonly string[] = [];

  const sync = (): void =>
    feed.whileAllowed(() => {
      const { nextSeq } = store.sessions.owned(user, sessionId);
      if (isBehind) return;
      const end = Math.min(nextSeq, next + ROWS_AT_ONCE);
      const enough = feed.written + CHARS_AT_ONCE;
      for (; next < end && feed.written < enough && !feed.isBackedUp; next++)
        for (const item of itemsOf(store, user.id, store.transcript.range(sessionId, next, next)))
          feed.send("item", item, item.seq);
      isBehind = feed.isBackedUp || next < nextSeq;
      if (feed.isBackedUp) return feed.whenDrained(catchUp);
      if (isBehind) return void setTimeout(catchUp);
      const state = liveState(services, user, sessionId);
      jobs = state.jobs;
      feed.send("state", state);
    });
  const catchUp = (): void => {
    isBehind = false;
    sync();
  };
  const relay = (event: SessionEvent): void => {
    if (isBehind) return;
    if (feed.isBackedUp) sync();
    else if (event.type === "delta" || event.type === "progress") feed.send(event.type, { text: event.text });
    else if (event.type === "stalled") feed.send("progress", { text: event.message });
    else sync();
  };
  feed.onClose(
    events.watch(sessionId, relay),
    // A job that is stopped posts nothing to its chat, so its end has to be watched for.
    events.watchAll((event) => event.type === "ended" && jobs.includes(event.sessionId) && sync()),
    peers.on(CHANGED, (userId) => userId === user.id && sync()),
    peers.on(PEER_LOST, sync),
  );
  sync();
  return feed.response;
}

export function activityFeed({ events, store, peers, log }: FeedServices, follower: Follower): Response {
  const feed = new Feed(follower, log);
  const relay = (event: SessionEvent): void => {
    const posted = event.type === "output" && event.runId === null ? event.output : undefined;
    const session = posted || event.type === "ended" ? store.sessions.find(event.sessionId) : undefined;
    if (session?.userId !== follower.user.id || session.kind !== "chat") return;
    const activity: Activity = { session_id: session.id, name: session.name, text: posted && headline(posted) };
    feed.whileAllowed(() => feed.send("activity", activity));
  };
  feed.onClose(
    events.watchAll(relay),
    peers.on(CHANGED, (userId) => userId === follower.user.id && feed.whileAllowed()),
  );
  return feed.response;
}

function headline(output: Output): string {
  if (output.kind === "file") return output.file.name;
  return excerpt(output.kind === "approval" ? `Approval needed: ${output.summary}` : output.text, HEADLINE_BYTES);
}
