// Every step is a passing line for whoever watches. A phone gets the latest as a message, at growing intervals.
import { backoff, MINUTE, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { count, excerpt, printable, redact } from "../../base/text.ts";
import type { ToolContext } from "../../engine/tools/tool.ts";
import type { App } from "../app.ts";

const FIRST_NOTICE_MS = 15 * SECOND;
const MAX_GAP_MS = 10 * MINUTE;

export class Progress {
  #steps = 0;
  #latest = "";
  #notices = 0;
  #noticeAt: number;
  /** Set while there is a step that no message has told of. */
  #timer: Timer | undefined;

  constructor(
    private readonly services: Pick<App, "config" | "clock" | "log">,
    private readonly context: ToolContext,
  ) {
    this.#noticeAt = services.clock.now() + FIRST_NOTICE_MS;
  }

  step(activity: string): void {
    const { config, clock } = this.services;
    if (this.context.signal.aborted) return;
    this.#steps++;
    this.#latest = excerpt(printable(redact(activity, config.secrets)), 160);
    this.context.progress(this.#latest);
    this.#timer ??= setTimeout(() => this.#notify(), Math.max(0, this.#noticeAt - clock.now()));
  }

  #notify(): void {
    const { session, signal, notify } = this.context;
    if (signal.aborted) return;
    this.#timer = undefined;
    this.#noticeAt = this.services.clock.now() + backoff(this.#notices++, MINUTE, MAX_GAP_MS);
    try {
      notify(`${session.name} is at work (${count(this.#steps, "step")}; /stop ends it).\n${this.#latest}`);
    } catch (error) {
      this.services.log.warn(`a job's progress could not be saved: ${messageOf(error)}`);
    }
  }

  end(): void {
    clearTimeout(this.#timer);
  }
}
