// Whether a bot's settings can work, for start-up, `athena init` and `athena doctor`.
import { systemClock } from "../../base/clock.ts";
import { AthenaError, invalid, messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import type { Finding } from "../../features/feature.ts";
import type { Store } from "../../store/index.ts";
import { hasStatus } from "./errors.ts";
import type { Messenger } from "./messenger.ts";
import { Pairing } from "./pairing.ts";
import { askBot } from "./status.ts";

export function isSetUp({ tokens }: Messenger, config: Config): boolean {
  return tokens.every(({ setting }) => config[setting] !== undefined);
}

function tokenNames({ tokens }: Messenger): string {
  return tokens.map(({ setting }) => setting).join(" and ");
}

/** Those of these messengers that are set up. Throws if none is, or if the settings for voice are incomplete. */
export function requireBots(messengers: readonly Messenger[], config: Config): Messenger[] {
  const ready = messengers.filter((messenger) => isSetUp(messenger, config));
  if (ready.length === 0) {
    const ways = messengers.map((each) => `get a token from ${each.tokenSource}, and set ${tokenNames(each)}`);
    const file = config.envFile ?? `${config.home}/.env`;
    throw invalid(`no bot is set up: ${ways.join(", or ")} in the environment or in ${file}`);
  }
  if ((config.CLOUDFLARE_ACCOUNT_ID === undefined) !== (config.CLOUDFLARE_API_TOKEN === undefined))
    throw invalid("set both CLOUDFLARE_ACCOUNT_ID and CLOUDFLARE_API_TOKEN, or neither");
  return ready;
}

/** Throws `invalid` if the messenger refuses the token, and `unavailable` if it cannot say. */
export function botName(messenger: Messenger, config: Config): Promise<string> {
  return messenger.botName(config).catch((error: unknown) => {
    throw new AthenaError(hasStatus(error, 401, 404) ? "invalid" : "unavailable", messageOf(error));
  });
}

export async function checkBot(messenger: Messenger, config: Config, store: Store): Promise<Finding> {
  const { title: name, tokenSource } = messenger;
  if (!isSetUp(messenger, config)) {
    const fix = `Set ${tokenNames(messenger)} to a token from ${tokenSource}`;
    return { name, status: "off", detail: "no bot is set up", fix };
  }
  let bot: string;
  let advice: string | undefined;
  try {
    requireBots([messenger], config);
    bot = await botName(messenger, config);
    advice = await messenger.advice?.(config);
  } catch (error) {
    return { name, status: "failed", detail: messageOf(error), fix: `Check the ${name} settings and the network` };
  }
  const problem = (await askBot(config, messenger.name))?.problem;
  if (problem)
    return {
      name,
      status: "failed",
      detail: `@${bot} receives nothing: ${problem}`,
      fix: advice ?? "Athena keeps trying, and its log has the details",
    };
  const paired = new Pairing(store, systemClock).accounts(messenger.name).map(({ id }) => id);
  const allowed = new Set([...paired, ...config[messenger.allowlist]]);
  const detail = `@${bot}, open to ${allowed.has("*") ? "anyone" : count(allowed.size, "account")}`;
  return {
    name,
    status: "ok",
    detail,
    fix: advice ?? (allowed.size === 0 ? "Run `athena pair` to let yourself in" : undefined),
  };
}
