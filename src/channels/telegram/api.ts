// The one way to the Bot API. The token is in every URL, so no error leaves here as it came.
import { isAbsolute } from "node:path";
import { Bot, TelegramError } from "gramio";
import { SECOND, within } from "../../base/clock.ts";
import { AthenaError, invalid, messageOf } from "../../base/errors.ts";
import { redact } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import { WireError } from "../chat/errors.ts";

export type Api = Bot["api"];
type BotSettings = Pick<Config, "TELEGRAM_BOT_TOKEN" | "TELEGRAM_API_URL">;

function explain(error: unknown, token: string): WireError {
  if (error instanceof SyntaxError) return new WireError("what answered is not the Bot API; Telegram may be down");
  if (error instanceof Error && error.name === "TimeoutError") return new WireError("Telegram did not answer in time");
  const message = redact(messageOf(error), [token]);
  if (!(error instanceof TelegramError)) return new WireError(`cannot reach Telegram: ${message}`);
  if (error.code === 401)
    return new WireError("Telegram refused TELEGRAM_BOT_TOKEN; get the current one from @BotFather and restart", 401);
  const wait = error.payload?.retry_after;
  const status = /too big/i.test(message) ? 413 : error.code;
  return new WireError(message, status, wait === undefined ? undefined : wait * SECOND);
}

function tokenOf(settings: BotSettings): string {
  if (settings.TELEGRAM_BOT_TOKEN === undefined) throw invalid("TELEGRAM_BOT_TOKEN is not set");
  return settings.TELEGRAM_BOT_TOKEN;
}

/** Each call ends after `timeoutMs`, or when `stop` aborts. It fails only with a `WireError`. */
export function connect(settings: BotSettings, timeoutMs: number, stop?: AbortSignal): Api {
  const token = tokenOf(settings);
  const fetchOptions = {
    // GramIO reads its options afresh for each call.
    get signal(): AbortSignal {
      return within(timeoutMs, stop);
    },
  };
  const bot = new Bot(token, { api: { baseURL: `${settings.TELEGRAM_API_URL}/bot`, fetchOptions } });
  bot.onApiCall((_call, next) => next().catch((error: unknown) => Promise.reject(explain(error, token))));
  return bot.api;
}

export async function botName(settings: BotSettings, stop?: AbortSignal): Promise<string> {
  return (await connect(settings, 10 * SECOND, stop).getMe()).username ?? "";
}

const DOWNLOAD_TIMEOUT_MS = 120 * SECOND;

function unserved(why: string): AthenaError {
  return invalid(`I cannot fetch files: the Bot API server at TELEGRAM_API_URL ${why}`);
}

/** GramIO's own download would give an error page as the file. */
export async function download(settings: BotSettings, fileId: string, stop: AbortSignal): Promise<Uint8Array> {
  const token = tokenOf(settings);
  const { file_path } = await connect(settings, DOWNLOAD_TIMEOUT_MS, stop).getFile({ file_id: fileId });
  if (file_path && isAbsolute(file_path)) throw unserved("runs with --local, so it keeps them on its own disk");
  try {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]);
    const response = await fetch(`${settings.TELEGRAM_API_URL}/file/bot${token}/${file_path}`, { signal });
    // A self-hosted server leaves downloads to a web server in front of it.
    if (response.status === 404 && !response.url.startsWith("https://api.telegram.org/"))
      throw unserved("does not serve /file/");
    if (!response.ok) throw new Error(`the download was answered with ${response.status}`);
    return await response.bytes();
  } catch (error) {
    throw error instanceof AthenaError ? error : explain(error, token);
  }
}
