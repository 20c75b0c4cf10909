import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { saveSettings } from "../../base/env-file.ts";
import type { Messenger } from "../../channels/chat/messenger.ts";
import type { Config } from "../../config.ts";
import { endpointOf } from "../../model/endpoint.ts";
import { VENDORS } from "../../model/vendors.ts";
import { running } from "../../ops/running.ts";
import { type Command, command } from "../command.ts";
import { print } from "../print.ts";
import { claudeTopic, zoneTopic } from "../setup/local.ts";
import { messengerTopic } from "../setup/messenger.ts";
import { modelTopic } from "../setup/model.ts";
import { askKey, PROVIDER_NAMES, providerNamed, settingsFor, type Wish } from "../setup/provider.ts";
import { publicUrlTopic } from "../setup/public-url.ts";
import { type Settings, SettingsFile } from "../setup/settings-file.ts";
import { settle } from "../setup/topic.ts";

const FLAGS = {
  provider: { type: "string", valueHint: "NAME", description: `One of: ${PROVIDER_NAMES}` },
  key: { type: "string", description: "The provider's or the server's key" },
  "model-url": { type: "string", valueHint: "URL", description: "An OpenAI-compatible server instead of OpenRouter" },
  model: { type: "string", description: "The model's name, if not the provider's usual one" },
  timezone: { type: "string", valueHint: "ZONE", description: "Such as Europe/London" },
  "public-url": { type: "string", valueHint: "URL", description: "The address at which a phone reaches Athena" },
  "claude-path": { type: "string", valueHint: "FILE", description: "The Claude Code program" },
} as const;

/** A service runs in another folder. A bare name is left for `PATH`, and `~` for the settings to expand. */
function anchored(program: string | undefined): string | undefined {
  return program?.includes("/") && !program.startsWith("~") ? resolve(program) : program;
}

type Flags = Partial<Record<keyof typeof FLAGS, string>>;

/** A key that `--provider` needs and lacks is asked for, which keeps it out of the shell's history. */
async function wishOf(flags: Flags, config: Config, canAsk: boolean): Promise<Wish> {
  const provider = flags.provider === undefined ? undefined : providerNamed(flags.provider);
  const wish = { provider, url: flags["model-url"]?.trim(), key: flags.key, model: flags.model };
  if (!canAsk || wish.key || typeof provider !== "object") return wish;
  const isCurrent = provider === endpointOf(config).vendor;
  const held = provider === VENDORS.openrouter ? config.OPENROUTER_API_KEY : isCurrent && config.ATHENA_MODEL_KEY;
  return held ? wish : { ...wish, key: await askKey(provider) };
}

function fromFlags(flags: Flags, tokens: Settings): Settings {
  const named = {
    ATHENA_TIMEZONE: flags.timezone,
    ...tokens,
    ATHENA_PUBLIC_URL: flags["public-url"],
    ATHENA_CLAUDE_PATH: anchored(flags["claude-path"]),
  };
  return Object.fromEntries(Object.entries(named).flatMap(([name, value]) => (value ? [[name, value.trim()]] : [])));
}

export function init(messengers: readonly Messenger[]): Command {
  const tokens = messengers.flatMap((messenger) =>
    messenger.tokens.map((token) => ({ ...token, description: `${token.label} from ${messenger.tokenSource}` })),
  );
  const tokenFlags: object = Object.fromEntries(
    tokens.map(({ flag, description }) => [flag, { type: "string", valueHint: "TOKEN", description }]),
  );
  return command({
    details: "Each is checked. With any of these values given, it asks nothing",
    args: {
      ...FLAGS,
      ...tokenFlags,
      yes: { type: "boolean", alias: "y", description: "Ask nothing, and save what the environment has" },
      check: {
        type: "boolean",
        default: true,
        description: "Try each value, and the model with one small call",
        negativeDescription: "Save without trying",
      },
    },
    async run(args, host) {
      if (host.envFile !== undefined && !existsSync(host.envFile)) saveSettings(host.envFile, {});
      const config = await host.config();
      const file = new SettingsFile(host, config);
      const canAsk = process.stdin.isTTY && !args.yes;
      const givenTokens = Object.fromEntries(tokens.map(({ setting, flag }) => [setting, String(args[flag] ?? "")]));
      const flags = {
        ...settingsFor(await wishOf(args, config, canAsk), file, config),
        ...fromFlags(args, givenTokens),
      };
      const bots = host.messengers.map((messenger) => messengerTopic(host, messenger));
      const topics = [modelTopic(host, file, config), zoneTopic, ...bots, publicUrlTopic, claudeTopic];
      const given = { ...file.unsaved(topics.flatMap(({ names }) => names)), ...flags };
      const asks = canAsk && !Object.keys({ ...FLAGS, ...tokenFlags }).some((name) => args[name]);
      for (const topic of topics) await settle(topic, file, { given, asks, checks: args.check });
      file.save();
      print(`\nSaved in ${file.path}.`);
      const saved = await host.reloadConfig();
      for (const topic of topics) await topic.finish?.(saved);
      const isRunning = (await running(saved)).some(({ service }) => service);
      if (isRunning) print("Athena is running; restart it to use these settings.");
      else if (config.ATHENA_ENV === undefined)
        print("Next: `athena start` runs it, and `athena` chats in this terminal.");
    },
  });
}
