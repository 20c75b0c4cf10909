// Receives from Discord's gateway. Discord takes no acknowledgements: it replays what follows the place from which
// a session is resumed. So that place is saved with the events, and every connection starts from what was saved.
import { WebSocketShardEvents } from "@discordjs/ws";
import * as v from "valibot";
import { backoff, MINUTE, pause, SECOND, unlessAborted } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import { hasStatus, retryAfterMs, WireError } from "../chat/errors.ts";
import type { ChatEvent } from "../chat/events.ts";
import type { Listener } from "../chat/messenger.ts";
import { type Api, TOKEN_REFUSED } from "./api.ts";
import { intentsOf, stepsLeft, TURN_ON_CONTENT } from "./application.ts";
import { CatchUp } from "./catch-up.ts";
import { Events } from "./events.ts";
import { Application, GatewayInformation, idAt, Ready, User } from "./payloads.ts";
import type { Places } from "./places.ts";
import { type Dispatch, type Ending, type Login, Socket } from "./socket.ts";

const FIRST_WAIT_MS = 250;
const MAX_WAIT_MS = 30 * SECOND;
/** A connection that lasts this long ends the back-off. */
const STEADY_MS = MINUTE;
/** A session's own server may be gone for good. */
const MAX_RESUMES = 5;
const SPARE_LOGINS = 10;
const STRING_OPTION = 3;

const Cursor = v.object({
  session: v.optional(v.object({ sessionId: v.string(), resumeURL: v.string(), sequence: v.number() })),
  /** Those with which the session began, which resuming cannot change. */
  intents: v.number(),
  /** The history from before this session has not all been read. */
  isBehind: v.boolean(),
  /** The id of the last message that was taken as it came. */
  lastHeard: v.string(),
});
type Cursor = v.InferOutput<typeof Cursor>;

/**
 * Discord resets the token of a bot that uses up its day's logins, and keeps the count itself, so the count outlives
 * a crash. The second half of them is spread over the rest of the day, and the last few are never used.
 */
export function loginWaitMs({ total, remaining, reset_after }: GatewayInformation["session_start_limit"]): number {
  return remaining > total / 2 ? 0 : reset_after / Math.max(1, remaining - SPARE_LOGINS);
}

function errorFor({ code, reason }: Ending): WireError {
  if (code === 4004) return new WireError(TOKEN_REFUSED, 401);
  if (code === 4014) return new WireError(`Discord refused an intent. ${TURN_ON_CONTENT}`);
  if (reason === "Zombie connection") return new WireError("the connection is dead: Discord answers no heartbeat");
  if (code === 1006) return new WireError("Discord's gateway cannot be reached, or the network cut the connection");
  if (code === 4008) return new WireError("Discord closed the connection for passing its rate limit");
  return new WireError(`the connection ended (${reason ?? `code ${code}`})`);
}

export class Gateway {
  #bot: User | undefined;
  #lostSession: string | undefined;
  #failedResumes = 0;

  constructor(
    private readonly services: Pick<App, "config" | "clock" | "log">,
    private readonly api: Api,
    private readonly places: Places,
    private readonly listener: Listener,
    private readonly stop: AbortSignal,
  ) {}

  async run(): Promise<void> {
    for (let failures = 0; !this.stop.aborted; failures++) {
      const began = performance.now();
      const error = await unlessAborted(this.#connect(), this.stop).catch((cause: unknown) => cause);
      if (this.stop.aborted) return;
      // Discord ends a sound connection now and then.
      const wasSteady = performance.now() - began > STEADY_MS;
      if (wasSteady) failures = 0;
      this.#report(messageOf(error), hasStatus(error, 401) ? "error" : wasSteady ? "info" : "warn");
      await pause(Math.max(retryAfterMs(error) ?? 0, backoff(failures, FIRST_WAIT_MS, MAX_WAIT_MS)), this.stop);
    }
  }

  /** Logs each cause once, for as long as it lasts. */
  #report(problem: string, level: "info" | "warn" | "error"): void {
    if (problem !== this.listener.status.problem) this.services.log[level](`Discord: not receiving: ${problem}`);
    this.listener.status.problem = problem;
  }

  #saved(intents: number): Cursor {
    const json = this.listener.cursor();
    if (json === undefined) return { intents, isBehind: false, lastHeard: idAt(this.services.clock.now()) };
    const saved = v.parse(Cursor, JSON.parse(json));
    const isUsable = saved.intents === intents && saved.session?.sessionId !== this.#lostSession;
    return { ...saved, intents, session: isUsable ? saved.session : undefined, isBehind: saved.isBehind || !isUsable };
  }

  /** Lasts as long as one connection does, and throws why it ended. */
  async #connect(): Promise<never> {
    const { api, stop } = this;
    const application = await api.get(Application, "/applications/@me");
    const bot = (this.#bot ??= await this.#introduce(application));
    const gatewayInformation = await api.get(GatewayInformation, "/gateway/bot");
    const cursor = this.#saved(intentsOf(application));
    const waitMs = cursor.session ? 0 : loginWaitMs(gatewayInformation.session_start_limit);
    if (waitMs > 0) {
      const { remaining } = gatewayInformation.session_start_limit;
      this.#report(
        `only ${remaining} of today's logins are left, so the next waits ${Math.ceil(waitMs / SECOND)} s`,
        "warn",
      );
      await pause(waitMs, stop);
    }
    stop.throwIfAborted();
    const login: Login = { token: api.token, intents: cursor.intents, gatewayInformation };
    const socket = new Socket(login, cursor.session);
    const close = (): void => void socket.destroy();
    stop.addEventListener("abort", close);
    try {
      await this.#receive(socket, cursor, bot);
    } finally {
      stop.removeEventListener("abort", close);
      close();
    }
    const ending = await socket.ended;
    if (ending.isSessionLost || ++this.#failedResumes > MAX_RESUMES) this.#lostSession = cursor.session?.sessionId;
    throw errorFor(ending);
  }

  async #introduce({ id }: Application): Promise<User> {
    const { api, listener } = this;
    const { log } = this.services;
    const bot = await api.get(User, "/users/@me");
    const options = [{ type: STRING_OPTION, name: "text", description: "What follows the command, if anything" }];
    const body = listener.menu.map(({ command, description }) => ({
      name: command,
      description: description.slice(0, 100),
      options,
    }));
    api
      .request("Put", `/applications/${id}/commands`, { body })
      .catch((error: unknown) => log.warn(`Discord: the command menu was not set: ${messageOf(error)}`));
    stepsLeft(api).then(
      (steps) => steps && log.warn(`Discord: ${steps}`),
      (error: unknown) => log.debug(`Discord: ${messageOf(error)}`),
    );
    await listener.onConnect(bot.username);
    listener.status.bot = bot.username;
    return bot;
  }

  /** Stores what arrives, in order, until the socket ends. Whatever comes during one write goes into the next. */
  async #receive(socket: Socket, cursor: Cursor, bot: User): Promise<void> {
    const { services, api, places, listener } = this;
    const events = new Events(services, api, places, bot.id);
    socket.on(WebSocketShardEvents.HeartbeatComplete, () => void (listener.status.lastPollAt = services.clock.now()));
    for await (const batch of socket.batches()) {
      const isBeginning = batch.some(({ t }) => t === "READY" || t === "RESUMED");
      const ready = batch.find(({ t }) => t === "READY");
      if (ready) await this.#begin(cursor, ready);
      if (cursor.isBehind) {
        await new CatchUp(services, api, places, events, listener).run(cursor.lastHeard);
        cursor.isBehind = false;
      }
      const taken: ChatEvent[] = [];
      for (const { t, d } of batch) taken.push(...(await events.inDispatch(t, d)));
      if (cursor.session) cursor.session.sequence = Math.max(cursor.session.sequence, ...batch.map(({ s }) => s));
      cursor.lastHeard = taken.findLast(({ position }) => position)?.position ?? cursor.lastHeard;
      if (taken.length > 0 || isBeginning) await listener.onEvents(taken, JSON.stringify(cursor));
      if (isBeginning) this.#recovered();
    }
  }

  /** A session is saved at once, so that a process that dies while catching up leaves no need for another login. */
  async #begin(cursor: Cursor, { s, d }: Dispatch): Promise<void> {
    const { session_id, resume_gateway_url } = v.parse(Ready, d);
    cursor.session = { sessionId: session_id, resumeURL: resume_gateway_url, sequence: s };
    await this.listener.onEvents([], JSON.stringify(cursor));
  }

  #recovered(): void {
    const { status } = this.listener;
    if (status.problem !== undefined) this.services.log.info("Discord: receiving again");
    status.problem = undefined;
    status.lastPollAt = this.services.clock.now();
    this.#failedResumes = 0;
  }
}
