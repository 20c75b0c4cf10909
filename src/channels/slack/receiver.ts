// Keeps a socket open. Its frames are taken one at a time, and each is acknowledged only once it is on disk.
import * as v from "valibot";
import { backoff, pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { proxyFor } from "../../base/network.ts";
import type { App } from "../../features/app.ts";
import { hasStatus, retryAfterMs, WireError } from "../chat/errors.ts";
import type { Listener } from "../chat/messenger.ts";
import { Api, type Self, scopeAdvice, socketUrl, whoAmI } from "./api.ts";
import { CatchUp } from "./catch-up.ts";
import type { Directory } from "./directory.ts";
import { Events } from "./events.ts";
import type { Ask } from "./history.ts";
import { compareTs, Envelope, Frame, type Message, tsAt } from "./shapes.ts";
import { Socket } from "./socket.ts";

const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 30 * SECOND;
const Json = v.pipe(v.string(), v.parseJson());
const SWITCHED_OFF = "Socket Mode is off; turn it on again on the app's Socket Mode page";
const SHARED = "another program may be connected with this app's token, and would take some of its messages";

export class Receiver {
  readonly #api: Api;
  #failures = 0;
  #hasCaughtUp = false;

  constructor(
    private readonly services: Pick<App, "config" | "clock" | "log">,
    private readonly directory: Directory,
    private readonly listener: Listener,
    private readonly stop: AbortSignal,
  ) {
    this.#api = new Api(services.config, stop);
  }

  async run(): Promise<void> {
    while (!this.stop.aborted) {
      let wait: number | undefined;
      try {
        await this.#connection();
      } catch (error) {
        if (this.stop.aborted) return;
        this.#report(error);
        wait = retryAfterMs(error);
      }
      await pause(wait ?? backoff(this.#failures++, FIRST_WAIT_MS, MAX_WAIT_MS), this.stop);
    }
  }

  /** Returns when Slack asks for a new one, as it does every few hours. */
  async #connection(): Promise<void> {
    const { config, clock, log } = this.services;
    const self = await whoAmI(this.#api);
    const events = new Events(this.#api, this.directory, this.listener, self.id);
    const url = new URL(await socketUrl(config, this.stop));
    using socket = new Socket(new WebSocket(url, { proxy: proxyFor(config.network, url) }), this.stop, () => {
      this.#failures = 0;
      this.listener.status.lastPollAt = clock.now();
    });
    for await (const text of socket.frames()) {
      const json = v.safeParse(Json, text).output;
      const { success, output: frame, issues } = v.safeParse(Frame, json);
      if (!success) log.debug(`Slack: skipped a frame with a bad ${v.getDotPath(issues[0]) ?? "form"}`);
      else if (frame.type === "disconnect" && frame.reason === "link_disabled") throw new WireError(SWITCHED_OFF);
      else if (frame.type === "disconnect") return;
      else if (frame.type === "hello") await this.#begin(self, events, frame.num_connections);
      else await this.#take(frame, events);
      if (v.is(Envelope, json) && json.envelope_id) socket.acknowledge(json.envelope_id);
    }
  }

  /** Whatever arrives meanwhile waits in the socket, behind what was missed. */
  async #begin(self: Self, events: Events, connections: number): Promise<void> {
    const { listener, directory } = this;
    const { clock, log } = this.services;
    const warn = (text: string): void => log.warn(`Slack: ${text}`);
    if (listener.status.bot === undefined) {
      await listener.onConnect(self.name);
      listener.status.bot = self.name;
      const advice = scopeAdvice(self);
      if (advice) log.warn(advice);
      if (connections > 1) warn(SHARED);
    }
    const [now, isFirstEver] = [clock.now(), listener.cursor() === undefined];
    const catchUp = new CatchUp({ api: this.#api, directory, ask: this.#patiently, warn }, listener, now);
    for (const { channel, message } of await catchUp.missed(self.id, !this.#hasCaughtUp))
      await this.#takeMessage(channel, message, events);
    if (isFirstEver) await listener.onEvents([], this.#cursorAfter(tsAt(now)));
    this.#hasCaughtUp = true;
    listener.status.lastPollAt = clock.now();
    if (listener.status.problem !== undefined) log.info("Slack: receiving works again");
    listener.status.problem = undefined;
  }

  /** To start over after a rate limit could mean never reaching the end. */
  readonly #patiently: Ask = async (request) => {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        const wait = retryAfterMs(error);
        if (wait === undefined) throw error;
        this.#report(error);
        await pause(wait, this.stop);
      }
    }
  };

  async #take(frame: Extract<Frame, { payload: unknown }>, events: Events): Promise<void> {
    const { listener } = this;
    if (frame.type === "interactive") return listener.onEvents([await events.ofPress(frame.payload)]);
    if (frame.type === "slash_commands")
      return listener.onEvents([await events.ofCommand(frame.payload, this.services.clock.now())]);
    const { event } = frame.payload;
    if (!("message" in event)) return this.#takeMessage(event.channel, event, events);
    // A message also changes when it gets a reply or a link's preview.
    if (event.message.edited && event.message.text !== event.previous_message?.text)
      await listener.onEvents(await events.ofMessage(event.channel, event.message, true));
  }

  async #takeMessage(channel: string, message: Message, events: Events): Promise<void> {
    const taken = await events.ofMessage(channel, message);
    if (taken.length > 0) await this.listener.onEvents(taken, this.#cursorAfter(message.ts));
  }

  /** The cursor is the newest message taken anywhere. It is where a chat or thread without a position is read from. */
  #cursorAfter(ts: string): string {
    const cursor = this.listener.cursor() ?? ts;
    return compareTs(cursor, ts) > 0 ? cursor : ts;
  }

  /** Logs each cause once, for as long as it lasts. */
  #report(error: unknown): void {
    const [problem, { status }] = [messageOf(error), this.listener];
    if (problem !== status.problem) this.services.log[hasStatus(error, 401) ? "error" : "warn"](`Slack: ${problem}`);
    status.problem = problem;
  }
}
