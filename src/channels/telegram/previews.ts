// The reply as it is written: a draft with a stop button, or else "typing". Previews are dropped, never queued.
import { pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { SessionEvent } from "../../engine/delivery/events.ts";
import type { App } from "../../features/app.ts";
import { CHANNEL, targetOf } from "./address.ts";
import { type Api, connect, isRefusal, retryAfterMs, statusOf } from "./api.ts";
import { render } from "./markdown.ts";
import { type Formatted, plain, split } from "./split.ts";

/** A turn that ends sooner needs no preview. */
const FIRST_MS = 150;
/** Telegram allows about one message a second in a chat, and thirty in all, of which previews take twenty at most. */
const CHAT_INTERVAL_MS = SECOND;
const SHARE_MS = 50;
/** A draft lasts 30 seconds, and "typing" five. */
const DRAFT_RENEWAL_MS = 20 * SECOND;
const TYPING_RENEWAL_MS = 4 * SECOND;
/** How long a message waits for a preview in flight, which would otherwise reappear below it. */
const SETTLE_MS = 500;

interface Preview {
  runId: string;
  sessionId: string;
  address: string;
  /** The tools at work, by call, and what one last reported. */
  tools: Map<string, string>;
  progress?: string;
  typingOnly: boolean;
  shown?: { text: string; at: number };
  inFlight?: Promise<void>;
  ended: AbortController;
}

/** The same in every process, so a stop button outlives a restart. */
function draftId(runId: string): number {
  return (Bun.hash.crc32(runId) >>> 1) + 1;
}

export class Previews {
  readonly #byRun = new Map<string, Preview>();
  /** Runs in progress that answer somewhere else. */
  readonly #foreign = new Set<string>();
  readonly #limitedUntil = new Map<string, number>();
  readonly #sendingTo = new Set<string>();
  readonly #api: Api;
  readonly #unwatch: () => void;

  constructor(private readonly services: Pick<App, "config" | "events" | "store" | "log">) {
    this.#api = connect(services.config, 10 * SECOND);
    this.#unwatch = services.events.watchAll((event) => this.#onEvent(event));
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
    const replyTo = this.services.store.runs.replyTo(runId);
    if (replyTo?.channel !== CHANNEL) return void this.#foreign.add(runId);
    const ended = new AbortController();
    const preview = { runId, sessionId, address: replyTo.address, tools: new Map(), typingOnly: false, ended };
    this.#byRun.set(runId, preview);
    void this.#follow(preview).finally(() => this.#byRun.delete(runId));
    return preview;
  }

  async #follow(preview: Preview): Promise<void> {
    const { signal } = preview.ended;
    await pause(Math.max(FIRST_MS, this.#byRun.size * SHARE_MS), signal);
    while (!signal.aborted && this.services.store.runs.live(preview.sessionId)?.id === preview.runId) {
      const { address } = preview;
      if (!this.#sendingTo.has(address) && Date.now() >= (this.#limitedUntil.get(address) ?? 0)) {
        preview.inFlight = this.#show(preview).catch((error: unknown) => this.#onFailure(preview, error));
        await preview.inFlight;
        preview.inFlight = undefined;
      }
      await pause(Math.max(CHAT_INTERVAL_MS, this.#byRun.size * SHARE_MS), signal);
    }
  }

  async #show(preview: Preview): Promise<void> {
    const { typingOnly, shown, address, runId } = preview;
    const draft = typingOnly ? plain("") : this.#draft(preview);
    if (shown?.text === draft.text && Date.now() - shown.at < (typingOnly ? TYPING_RENEWAL_MS : DRAFT_RENEWAL_MS))
      return;
    const to = targetOf(address);
    if (typingOnly) await this.#api.sendChatAction({ ...to, action: "typing" });
    else await this.#api.sendMessageDraft({ ...to, ...draft, draft_id: draftId(runId), can_stop: true });
    preview.shown = { text: draft.text, at: Date.now() };
  }

  /** An empty draft shows as "Thinking…". */
  #draft({ sessionId, tools, progress }: Preview): Formatted {
    if (tools.size === 0) return split(render(this.services.events.draft(sessionId))).at(-1) ?? plain("");
    return plain(excerpt(`Using ${[...new Set(tools.values())].join(", ")}… ${progress ?? ""}`, 300));
  }

  #onFailure(preview: Preview, error: unknown): void {
    this.services.log.debug(`Telegram: a preview was dropped: ${messageOf(error)}`);
    const wait = retryAfterMs(error);
    if (wait !== undefined) this.#limitedUntil.set(preview.address, Date.now() + wait);
    else if (!preview.typingOnly && (isRefusal(error) || statusOf(error) === 404)) {
      preview.typingOnly = true;
      this.typing(preview.address);
      preview.shown = { text: "", at: Date.now() };
    }
  }

  typing(address: string): void {
    this.#api.sendChatAction({ ...targetOf(address), action: "typing" }).catch(() => undefined);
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

  /** The session whose run this chat's draft shows, while that run lasts. */
  sessionOfDraft(address: string, id: number): string | undefined {
    return this.#at(address).find(({ runId, ended }) => draftId(runId) === id && !ended.signal.aborted)?.sessionId;
  }

  close(): void {
    this.#unwatch();
    for (const { ended } of this.#byRun.values()) ended.abort();
  }
}
