// Long polling. GramIO's own loop confirms updates before they are handled, so a crash would lose them.
import * as v from "valibot";
import { backoff, pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import { hasStatus, retryAfterMs } from "../chat/errors.ts";
import type { ChatEvent } from "../chat/events.ts";
import type { Listener } from "../chat/messenger.ts";
import { type Api, botName, connect } from "./api.ts";
import { readUpdate } from "./reading.ts";
import { UPDATE_KINDS, Update } from "./updates.ts";

const POLL_SECONDS = 25;
/** How long Telegram may take beyond the wait that it was asked for. */
const GRACE_MS = 10 * SECOND;
const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 30 * SECOND;

export class Poller {
  readonly #quick: Api;
  readonly #patient: Api;

  constructor(
    private readonly services: Pick<App, "config" | "clock" | "log">,
    /** For requests that a stop must not cut short. */
    private readonly api: Api,
    private readonly listener: Listener,
    private readonly stop: AbortSignal,
  ) {
    this.#quick = connect(services.config, GRACE_MS, stop);
    this.#patient = connect(services.config, POLL_SECONDS * SECOND + GRACE_MS, stop);
  }

  /**
   * An offset serves only to confirm the batch before it, and is never kept: ids start afresh
   * with a new token or after an idle week, and an old offset would discard what is waiting.
   */
  async run(): Promise<void> {
    let offset: number | undefined;
    let failures = 0;
    while (!this.stop.aborted) {
      // The first poll, and the first after a failure, does not wait, so that its answer says at once how things stand.
      const isProbe = this.listener.status.lastPollAt === undefined || this.listener.status.problem !== undefined;
      try {
        if (this.listener.status.bot === undefined) await this.#introduce();
        offset = await this.#poll(offset, isProbe);
        // A rival poller never interrupts a probe, so only a long poll ends the back-off.
        if (!isProbe) failures = 0;
      } catch (error) {
        if (this.stop.aborted) return;
        offset = undefined;
        await this.#report(error);
        await pause(retryAfterMs(error) ?? backoff(failures++, FIRST_WAIT_MS, MAX_WAIT_MS), this.stop);
      }
    }
  }

  async #introduce(): Promise<void> {
    const { config, log } = this.services;
    const bot = await botName(config, this.stop);
    this.api
      .setMyCommands({ commands: this.listener.menu })
      .catch((error: unknown) => log.warn(`Telegram: the command menu was not set: ${messageOf(error)}`));
    await this.listener.onConnect(bot);
    this.listener.status.bot = bot;
  }

  #read(raw: unknown): ChatEvent | undefined {
    const update = v.safeParse(Update, raw);
    // Ids are used again, so an update is known by its whole content.
    if (update.success) return readUpdate(update.output, JSON.stringify(raw), this.api, this.listener.status.bot);
    this.services.log.warn(`Telegram: skipped an update with a bad ${v.getDotPath(update.issues[0])}`);
    return undefined;
  }

  /** Gives the offset that confirms what it got. */
  async #poll(offset: number | undefined, isProbe: boolean): Promise<number | undefined> {
    const [api, timeout] = isProbe ? [this.#quick, 0] : [this.#patient, POLL_SECONDS];
    const updates = await api.getUpdates({ offset, timeout, allowed_updates: UPDATE_KINDS });
    const last = updates.at(-1);
    if (last) await this.listener.onEvents(updates.flatMap((raw) => this.#read(raw) ?? []));
    if (this.listener.status.problem !== undefined) this.services.log.info("Telegram: polling works again");
    this.listener.status.problem = undefined;
    this.listener.status.lastPollAt = this.services.clock.now();
    return last && last.update_id + 1;
  }

  /** Logs each cause once, for as long as it lasts. */
  async #report(error: unknown): Promise<void> {
    let problem = messageOf(error);
    if (hasStatus(error, 409) && /webhook/i.test(problem)) {
      problem = await this.#quick.deleteWebhook().then(
        () => "409 Conflict: a webhook took this bot's updates, so it was removed",
        (cause: unknown) => `409 Conflict: a webhook takes this bot's updates: ${messageOf(cause)}`,
      );
    } else if (hasStatus(error, 409)) {
      problem = "409 Conflict: another program polls with this token; stop it, or give each a bot of its own";
    }
    const level = hasStatus(error, 401) ? "error" : "warn";
    if (problem !== this.listener.status.problem) this.services.log[level](`Telegram: polling failed: ${problem}`);
    this.listener.status.problem = problem;
  }
}
