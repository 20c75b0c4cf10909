// The one way to the Web API. A call is tried once, since a repeated post would show twice, and fails only with a `WireError`.
import {
  LogLevel,
  type WebAPICallResult,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  WebClient,
} from "@slack/web-api";
import * as v from "valibot";
import { SECOND, within } from "../../base/clock.ts";
import { invalid, messageOf } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { WireError } from "../chat/errors.ts";
import { SCOPES } from "./manifest.ts";

type Token = "SLACK_BOT_TOKEN" | "SLACK_APP_TOKEN";
export type Settings = Pick<Config, Token | "SLACK_API_URL">;

const TIMEOUT_MS = 30 * SECOND;
const TOKEN_HOMES = {
  SLACK_BOT_TOKEN: "the xoxb- token on the app's Install App page",
  SLACK_APP_TOKEN: "an xapp- token with the scope connections:write, from the app's Basic Information page",
};
// Slack answers 200 whatever went wrong, and names the cause.
const BAD_TOKEN = /^(not_authed|invalid_auth|account_inactive|token_(revoked|expired)|not_allowed_token_type)$/;
const SHUT_OUT = /^(channel_not_found|not_in_channel|is_archived|user_|restricted_action|cannot_dm|messages_tab)/;
const PASSING = /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited|team_added_to_org)$/;

/** The library would write to the console. */
const quiet = (): void => undefined;
const SILENT = { debug: quiet, info: quiet, warn: quiet, error: quiet, setLevel: quiet, setName: quiet };

function refused(token: Token, why: string): WireError {
  return new WireError(`Slack refused ${token} (${why}); set it to ${TOKEN_HOMES[token]}, and restart`, 401);
}

function lacking(scopes: string): string {
  return `The Slack app lacks the scope ${scopes}. Add it on the app's OAuth & Permissions page, and reinstall the app`;
}

function explainAnswer({ error, ...rest }: WebAPIPlatformError["data"], method: string, token: Token): WireError {
  if (!/^\w+$/.test(error ?? "")) return new WireError("what answered is not Slack's Web API; Slack may be down");
  const isScope = error === "missing_scope";
  if (BAD_TOKEN.test(error) || (isScope && token === "SLACK_APP_TOKEN")) return refused(token, error);
  if (isScope) return new WireError(lacking("needed" in rest ? String(rest.needed) : `for ${method}`), 403);
  const status = PASSING.test(error) ? 503 : SHUT_OUT.test(error) ? 403 : 400;
  return new WireError(`Slack answered ${method} with ${error}`, status);
}

export function unreachable(error: unknown): WireError {
  const isLate = error instanceof Error && error.name === "TimeoutError";
  return new WireError(isLate ? "Slack did not answer in time" : `cannot reach Slack: ${messageOf(error)}`);
}

function explain(error: unknown, method: string, token: Token): WireError {
  if (error instanceof WebAPIPlatformError) return explainAnswer(error.data, method, token);
  if (error instanceof WebAPIRateLimitedError)
    return new WireError(`Slack's rate limit for ${method} was reached`, 429, error.retryAfter * SECOND);
  if (error instanceof WebAPIHTTPError) return new WireError(`Slack answered ${method} with ${error.statusCode}`);
  return unreachable(error instanceof WebAPIRequestError ? error.original : error);
}

export class Api extends WebClient {
  /** Each call ends when `stop` aborts. */
  constructor(
    settings: Settings,
    stop?: AbortSignal,
    private readonly setting: Token = "SLACK_BOT_TOKEN",
  ) {
    if (settings[setting] === undefined) throw invalid(`${setting} is not set`);
    super(settings[setting], {
      slackApiUrl: settings.SLACK_API_URL,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      logger: { ...SILENT, getLevel: () => LogLevel.ERROR },
      fetch: (url, init) => fetch(url, { ...init, signal: within(TIMEOUT_MS, stop) }),
    });
  }

  override apiCall(method: string, options?: Record<string, unknown>): Promise<WebAPICallResult> {
    return super
      .apiCall(method, options)
      .catch((error: unknown) => Promise.reject(explain(error, method, this.setting)));
  }
}

/** Gives the parts of an answer that `shape` names. */
export function answerOf<Shape extends v.GenericSchema>(shape: Shape, answer: unknown): v.InferOutput<Shape> {
  const parsed = v.safeParse(shape, answer);
  if (!parsed.success) throw new WireError(`Slack's answer has a bad ${v.getDotPath(parsed.issues[0])}`);
  return parsed.output;
}

export interface Self {
  /** The bot's user id. */
  id: string;
  name: string;
  missingScopes: string[];
}

export async function whoAmI(api: Api): Promise<Self> {
  const { user_id: id, user: name, bot_id, response_metadata } = await api.auth.test();
  if (!id || !name || !bot_id) throw refused("SLACK_BOT_TOKEN", "it is not a bot's");
  const granted = response_metadata?.scopes ?? SCOPES;
  return { id, name, missingScopes: SCOPES.filter((scope) => !granted.includes(scope)) };
}

/** An address for one Socket Mode connection. It is a secret. */
export async function socketUrl(settings: Settings, stop?: AbortSignal): Promise<string> {
  const answer = await new Api(settings, stop, "SLACK_APP_TOKEN").apps.connections.open();
  return answerOf(v.object({ url: v.pipe(v.string(), v.url()) }), answer).url;
}

/** Tries both tokens. */
export async function botName(settings: Settings): Promise<string> {
  const { name } = await whoAmI(new Api(settings));
  await socketUrl(settings);
  return name;
}

export function scopeAdvice({ missingScopes }: Self): string | undefined {
  return missingScopes.length > 0 ? lacking(missingScopes.join(", ")) : undefined;
}

export async function advice(settings: Settings): Promise<string | undefined> {
  return scopeAdvice(await whoAmI(new Api(settings)));
}
