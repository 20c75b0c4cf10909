// What happens in sessions, live, in every process. Events are hints: rows remain the truth.
import * as v from "valibot";
import { messageOf } from "../../base/errors.ts";
import type { Db } from "../../store/db.ts";
import { CardState, Output } from "../../store/entries.ts";
import type { Log } from "../../telemetry/log.ts";
import type { Peers } from "../peers.ts";

const TOPIC = "event";

function event<const Type extends string, const Entries extends v.ObjectEntries>(type: Type, entries: Entries) {
  return v.object({ type: v.literal(type), sessionId: v.string(), runId: v.nullable(v.string()), ...entries });
}

const SessionEvent = v.variant("type", [
  /** A run began or resumed, or an input joined it. */
  event("started", {}),
  event("delta", { text: v.string() }),
  /** The deltas since the last step belong to a failed call: drop them. */
  event("reset", {}),
  event("tool_call", { id: v.string(), name: v.string(), arguments: v.string() }),
  event("tool_result", { id: v.string(), name: v.string(), failed: v.boolean() }),
  event("progress", { text: v.string() }),
  /** With no run, it is unprompted: a reminder, a task's result. */
  event("output", { output: Output }),
  /** A card that this chat shows was answered, expired or was withdrawn. */
  event("card", { id: v.number(), state: CardState }),
  /** The run cannot write. It carries on by itself once it can. */
  event("stalled", { message: v.string() }),
  /** The run is over, or the session is gone. */
  event("ended", {}),
]);
export type SessionEvent = v.InferOutput<typeof SessionEvent>;
export type Listener = (event: SessionEvent) => void;

const EVERY_SESSION = "*";

export class Events {
  readonly #listeners = new Map<string, Set<Listener>>();
  readonly #drafts = new Map<string, string>();
  /** The drafts of failed calls, until something takes their place. */
  readonly #brokenOff = new Map<string, string>();

  constructor(
    private readonly db: Db,
    private readonly peers: Peers,
    private readonly log: Log,
  ) {
    peers.on(TOPIC, (notice) => {
      const parsed = v.safeParse(SessionEvent, notice);
      if (parsed.success) this.#dispatch(parsed.output);
    });
  }

  /** Watchers hear of it once the open transaction, if there is one, is on disk. */
  emit(happened: SessionEvent): void {
    this.db.afterCommit(() => {
      this.peers.broadcast(TOPIC, happened);
      this.#dispatch(happened);
    });
  }

  #dispatch(happened: SessionEvent): void {
    const { sessionId, type } = happened;
    if (type === "reset" && this.draft(sessionId)) this.#brokenOff.set(sessionId, this.draft(sessionId));
    else if (type === "tool_call" || type === "ended") this.#brokenOff.delete(sessionId);
    if (type === "delta") this.#drafts.set(sessionId, this.draft(sessionId) + happened.text);
    else if (type === "reset" || type === "tool_call" || type === "ended") this.#drafts.delete(sessionId);
    for (const key of [sessionId, EVERY_SESSION]) {
      for (const listener of this.#listeners.get(key) ?? []) {
        try {
          listener(happened);
        } catch (error) {
          this.log.error(`a listener failed: ${messageOf(error)}`, { event: type });
        }
      }
    }
  }

  /** The text streamed so far by the model call in progress. */
  draft(sessionId: string): string {
    return this.#drafts.get(sessionId) ?? "";
  }

  /** The last words that were streamed and never became a reply. */
  unfinishedText(sessionId: string): string {
    return this.draft(sessionId) || (this.#brokenOff.get(sessionId) ?? "");
  }

  /** Returns how to stop watching. */
  watch(sessionId: string, listener: Listener): () => void {
    const listeners = this.#listeners.getOrInsertComputed(sessionId, () => new Set());
    listeners.add(listener);
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(sessionId);
    };
  }

  watchAll(listener: Listener): () => void {
    return this.watch(EVERY_SESSION, listener);
  }
}
