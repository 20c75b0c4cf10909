// The one way to Discord's HTTP API. Every failure leaves here as a `WireError` that names its cause.
import { DiscordAPIError, HTTPError, RateLimitError, REST, type RequestData, RequestMethod } from "@discordjs/rest";
import * as v from "valibot";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { invalid, messageOf } from "../../base/errors.ts";
import { redact } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import { WireError } from "../chat/errors.ts";

export type BotSettings = Pick<Config, "DISCORD_BOT_TOKEN" | "DISCORD_API_URL">;

export const TOKEN_REFUSED =
  "Discord refused DISCORD_BOT_TOKEN; press Reset Token on the Bot page of the Developer Portal, set it and restart";
const REQUEST_MS = 15 * SECOND;
const TRANSFER_MS = 5 * MINUTE;
/** The library waits out a rate limit as short as this. A longer one is the caller's to handle. */
const SHORT_WAIT_MS = 1.5 * SECOND;
/** By Discord's error code. */
const ADVICE: Record<string, string> = {
  50001: "give the bot the View Channel permission there",
  50007: "that person must share a server with the bot, allow direct messages from it, and not block it",
  50013: "give the bot Send Messages, Send Messages in Threads, Attach Files and Read Message History there",
};

function explain(error: unknown, request: string, token: string): WireError {
  if (error instanceof RateLimitError)
    return new WireError(`Discord's rate limit holds back ${request}`, 429, error.retryAfter);
  if (error instanceof HTTPError)
    return new WireError(`Discord answered ${request} with ${error.status}`, error.status);
  if (error instanceof DiscordAPIError) {
    if (error.status === 401) return new WireError(TOKEN_REFUSED, 401);
    const causes = [`Discord refused ${request}: ${error.message}`, ADVICE[error.code]];
    // A 404 with a code is about a channel, server, user or message that is gone, which no further try will change.
    const status = error.status === 404 && error.code ? 400 : error.status;
    return new WireError(causes.filter(Boolean).join("; "), status);
  }
  if (error instanceof Error && /^(Abort|Timeout)Error$/.test(error.name))
    return new WireError("Discord did not answer in time");
  return new WireError(`cannot reach Discord: ${redact(messageOf(error), [token])}`);
}

export class Api {
  readonly token: string;
  readonly #rest: REST;

  constructor({ DISCORD_BOT_TOKEN, DISCORD_API_URL }: BotSettings) {
    if (DISCORD_BOT_TOKEN === undefined) throw invalid("DISCORD_BOT_TOKEN is not set");
    this.token = DISCORD_BOT_TOKEN;
    this.#rest = new REST({
      api: DISCORD_API_URL,
      retries: 0,
      timeout: TRANSFER_MS,
      rejectOnRateLimit: ({ retryAfter }) => retryAfter > SHORT_WAIT_MS,
    });
  }

  async request(method: keyof typeof RequestMethod, fullRoute: `/${string}`, data: RequestData = {}): Promise<unknown> {
    // The library forgets a token that was refused once.
    this.#rest.setToken(this.token);
    const signal = AbortSignal.timeout(data.files ? TRANSFER_MS : REQUEST_MS);
    try {
      return await this.#rest.request({ ...data, method: RequestMethod[method], fullRoute, signal });
    } catch (error) {
      // An interaction's path ends in its secret.
      const path = fullRoute.replace(/^\/interactions.*/, "/interactions");
      throw explain(error, `${RequestMethod[method]} ${path}`, this.token);
    }
  }

  async get<Schema extends v.GenericSchema>(
    schema: Schema,
    route: `/${string}`,
    query?: Record<string, string>,
  ): Promise<v.InferOutput<Schema>> {
    const answer = v.safeParse(schema, await this.request("Get", route, { query: new URLSearchParams(query) }));
    if (answer.success) return answer.output;
    throw new WireError(`what answered GET ${route} is not Discord's API; check DISCORD_API_URL`);
  }
}

/** An attachment's address is signed, and needs no token. */
export async function download(url: string, stop: AbortSignal): Promise<Uint8Array> {
  const response = await fetch(url, { signal: AbortSignal.any([stop, AbortSignal.timeout(TRANSFER_MS)]) });
  if (!response.ok) throw new WireError(`Discord answered a download with ${response.status}`, response.status);
  return response.bytes();
}
