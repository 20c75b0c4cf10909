// Whether the bot's settings can work, for start-up, `athena init` and `athena doctor`.
import { SECOND, systemClock } from "../../base/clock.ts";
import { AthenaError, invalid, messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import type { Finding } from "../../features/feature.ts";
import type { Store } from "../../store/index.ts";
import type { BotSettings } from "./api.ts";
import { Pairing } from "./pairing.ts";

export function requireBotSettings(config: Config): void {
  if (config.TELEGRAM_BOT_TOKEN === undefined) {
    const file = config.envFile ?? `${config.home}/.env`;
    throw invalid(
      `no bot is set up: get a token from @BotFather, and set TELEGRAM_BOT_TOKEN in the environment or in ${file}`,
    );
  }
  if ((config.CLOUDFLARE_ACCOUNT_ID === undefined) !== (config.CLOUDFLARE_API_TOKEN === undefined))
    throw invalid("set both CLOUDFLARE_ACCOUNT_ID and CLOUDFLARE_API_TOKEN, or neither");
}

/** The username of the token's bot. Throws `invalid` if Telegram refuses the token, and `unavailable` if it cannot say. */
export async function botName(settings: BotSettings): Promise<string> {
  const { connect, statusOf } = await import("./api.ts");
  try {
    return (await connect(settings, 10 * SECOND).getMe()).username ?? "";
  } catch (error) {
    const isRefused = statusOf(error) === 401 || statusOf(error) === 404;
    throw new AthenaError(isRefused ? "invalid" : "unavailable", messageOf(error));
  }
}

export async function checkTelegram(config: Config, store?: Store): Promise<Finding[]> {
  const name = "Telegram";
  if (config.TELEGRAM_BOT_TOKEN === undefined)
    return [
      { name, status: "off", detail: "no bot is set up", fix: "Set TELEGRAM_BOT_TOKEN to a token from @BotFather" },
    ];
  let bot: string;
  try {
    requireBotSettings(config);
    bot = await botName(config);
  } catch (error) {
    return [{ name, status: "failed", detail: messageOf(error), fix: "Check the Telegram settings and the network" }];
  }
  const paired = store ? new Pairing(store, systemClock).accounts().map(({ id }) => String(id)) : [];
  const allowed = new Set([...paired, ...config.ATHENA_TELEGRAM_USERS]);
  const detail = `@${bot}, open to ${allowed.has("*") ? "anyone" : count(allowed.size, "account")}`;
  return [{ name, status: "ok", detail, fix: allowed.size === 0 ? "Run `athena pair` to let yourself in" : undefined }];
}
