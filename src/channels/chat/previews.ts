// The reply as it is written: a draft or an edited message, with a stop button, or else "typing". Previews are dropped, never queued.
import { pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { SessionEvent } from "../../engine/delivery/events.ts";
import type { Chat } from "./chat.ts";
import { hasStatus, isRefusal, retryAfterMs } from "./errors.ts";
import { type Formatted, plain, split } from "./split.ts";
import { StandIns } from "./stand-ins.ts";

/** A turn that ends sooner needs no preview. */
const FIRST_MS = 150;
/** A message is posted to say no more than "Thinking…" only once a turn has taken this long. */
const THINKING_MS = 2 * SECOND;
/** How long a message waits for a preview in flight, which would otherwise reappear below it. */
const SETTLE_MS = 500;

interface Preview {
  runId: string;
  sessionId: string;
  address: string;
  startedAt: number;
  /** The tools at work, by call, and what one last reported. */
  tools: Map<string, string>;
  progress?: string;
  typingOnly: boolean;
  shown?: { text: string; at: number };
  inFlight?: Promise<void>;
  ended: AbortController;
}

export class Previews {
  readonly #byRun = new Map<string, Preview>();
  /** Runs in progress that answer somewhere else. */
  readonly #foreign = new Set<string>();
  readonly #limitedUntil = new Map<string, number>();
  readonly #sendingTo = new Set<string>();
  readonly #unwatch: () => void;
  readonly #standIns: StandIns | undefined;
  readonly #unfinished = new Set<Promise<void>>();

  constructor(private readonly chat: Chat) {
    this.#unwatch = chat.app.events.watchAll((event) => this.#onEvent(event));
    this.#standIns = chat.adapter.editable && new StandIns(chat, chat.adapter.editable);
  }

  /** Removes the previews that an earlier process left. */
  sweep(): void {
    if (this.#standIns) this.#track(this.#standIns.sweep());
  }

  #track(work: Promise<void>): void {
    const tracked = work.finally(() => this.#unfinished.delete(tracked));
    this.#unfinished.add(tracked);
  }

  #onEvent(event: SessionEvent): void {
    const { type, runId, sessionId } = event;
    if (runId === null) return;
    // An input that joins a run can bring it a place to answer.
    if (type === "started" || type === "ended") this.#foreign.delete(runId);
    if (type === "ended") return this.#byRun.get(runId)?.ended.abort();
    const preview = this.#byRun.get(runId) ?? this.#open(runId, sessionId);
    if (!preview) return;
    if (event.type === "tool_call") preview.tools.set(event.id, event.name);
    else if (event.type === "progress") preview.progress = event.text;
    else if (event.type === "tool_result" && preview.tools.delete(event.id)) preview.progress = undefined;
  }

  #open(runId: string, sessionId: string): Preview | undefined {
    if (this.#foreign.has(runId)) return undefined;
    const replyTo = this.chat.app.store.runs.replyTo(runId);
    if (replyTo?.channel !== this.chat.messenger.name) return void this.#foreign.add(runId);
    const [ended, typingOnly] = [new AbortController(), !this.chat.adapter.preview && !this.#standIns];
    const preview = {
      runId,
      sessionId,
      address: replyTo.address,
      startedAt: Date.now(),
      tools: new Map(),
      typingOnly,
      ended,
    };
    this.#byRun.set(runId, preview);
    this.#track(this.#follow(preview));
    return preview;
  }

  async #follow(preview: Preview): Promise<void> {
    const { signal } = preview.ended;
    const gapMs = this.chat.adapter.limits.previewGapMs;
    await pause(Math.max(FIRST_MS, this.#byRun.size * gapMs.all), signal);
    while (!signal.aborted && this.chat.app.store.runs.live(preview.sessionId)?.id === preview.runId) {
      const { address } = preview;
      if (!this.#sendingTo.has(address) && Date.now() >= (this.#limitedUntil.get(address) ?? 0)) {
        preview.inFlight = this.#show(preview).catch((error: unknown) => this.#onFailure(preview, error));
        await preview.inFlight;
        preview.inFlight = undefined;
      }
      await pause(Math.max(gapMs.chat, this.#byRun.size * gapMs.all), signal);
    }
    this.#byRun.delete(preview.runId);
    await this.#standIns?.end(preview.runId);
  }

  async #show(preview: Preview): Promise<void> {
    const { shown, address, runId } = preview;
    const draft = this.#showable(preview);
    const { adapter } = this.chat;
    const text = draft?.text ?? "";
    if (shown?.text === text && Date.now() - shown.at < adapter.limits.renewalMs[draft ? "preview" : "typing"]) return;
    if (!draft) await adapter.typing(address);
    else await (this.#standIns ? this.#standIns.show(address, runId, draft) : adapter.preview?.(address, runId, draft));
    preview.shown = { text, at: Date.now() };
  }

  /** Undefined while "typing" has to do. A draft may be empty, but a message may not. */
  #showable(preview: Preview): Formatted | undefined {
    if (preview.typingOnly) return undefined;
    const draft = this.#draft(preview);
    if (draft.text !== "" || !this.#standIns) return draft;
    const isDue = this.#standIns.has(preview.runId) || Date.now() - preview.startedAt >= THINKING_MS;
    return isDue ? plain("Thinking…") : undefined;
  }

  #draft({ sessionId, tools, progress }: Preview): Formatted {
    const { adapter, app } = this.chat;
    if (tools.size === 0)
      return split(adapter.render(app.events.draft(sessionId)), adapter.limits.room).at(-1) ?? plain("");
    return plain(excerpt(`Using ${[...new Set(tools.values())].join(", ")}… ${progress ?? ""}`, 300));
  }

  #onFailure(preview: Preview, error: unknown): void {
    this.chat.log("debug", `a preview was dropped: ${messageOf(error)}`);
    const wait = retryAfterMs(error);
    if (wait !== undefined) this.#limitedUntil.set(preview.address, Date.now() + wait);
    else if (!preview.typingOnly && (isRefusal(error) || hasStatus(error, 404))) {
      preview.typingOnly = true;
      this.typing(preview.address);
      preview.shown = { text: "", at: Date.now() };
    }
  }

  typing(address: string): void {
    this.chat.adapter.typing(address).catch(() => undefined);
  }

  #at(address: string): Preview[] {
    return [...this.#byRun.values()].filter((preview) => preview.address === address);
  }

  /** Sends a message with no preview crossing it. A message clears the chat's draft, so that is then drawn again. */
  async aside(address: string, send: () => Promise<unknown>): Promise<void> {
    this.#sendingTo.add(address);
    try {
      const inFlight = this.#at(address).flatMap((preview) => preview.inFlight ?? []);
      if (inFlight.length > 0) await Promise.race([Promise.all(inFlight), Bun.sleep(SETTLE_MS)]);
      await send();
    } finally {
      this.#sendingTo.delete(address);
      for (const preview of this.#at(address)) preview.shown = undefined;
    }
  }

  /** The session of a run that is in progress, and previewed at this address. */
  sessionShown(address: string, isRun: (runId: string) => boolean): string | undefined {
    return this.#at(address).find(({ runId, ended }) => isRun(runId) && !ended.signal.aborted)?.sessionId;
  }

  async close(): Promise<void> {
    this.#unwatch();
    for (const { ended } of this.#byRun.values()) ended.abort();
    if (this.#standIns) await Promise.all(this.#unfinished);
  }
}
