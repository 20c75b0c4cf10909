import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { saveSettings } from "../../base/env-file.ts";
import { invalid } from "../../base/errors.ts";
import { running } from "../../ops/running.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { claudeTopic, zoneTopic } from "../setup/local.ts";
import { modelTopic, serverUrl } from "../setup/model.ts";
import { publicUrlTopic } from "../setup/public-url.ts";
import { type Settings, SettingsFile } from "../setup/settings-file.ts";
import { telegramTopic } from "../setup/telegram.ts";
import { settle } from "../setup/topic.ts";

const FLAGS = {
  key: { type: "string", description: "An OpenRouter key or, with --model-url, that server's" },
  "model-url": { type: "string", valueHint: "URL", description: "An OpenAI-compatible server instead of OpenRouter" },
  model: { type: "string", description: "The model's name" },
  timezone: { type: "string", valueHint: "ZONE", description: "Such as Europe/London" },
  "telegram-token": { type: "string", valueHint: "TOKEN", description: "A bot's token from @BotFather" },
  "public-url": { type: "string", valueHint: "URL", description: "The address at which a phone reaches Athena" },
  "claude-path": { type: "string", valueHint: "FILE", description: "The Claude Code program" },
} as const;

/** A service runs in another folder. A bare name is left for `PATH`, and `~` for the settings to expand. */
function anchored(program: string | undefined): string | undefined {
  return program?.includes("/") && !program.startsWith("~") ? resolve(program) : program;
}

function fromFlags(flags: Partial<Record<keyof typeof FLAGS, string>>, hasServer: boolean): Settings {
  const url = flags["model-url"];
  const named = {
    [url || hasServer ? "ATHENA_MODEL_KEY" : "OPENROUTER_API_KEY"]: flags.key,
    ATHENA_MODEL_URL: url && serverUrl(url),
    AGENT_MODEL: flags.model,
    ATHENA_TIMEZONE: flags.timezone,
    TELEGRAM_BOT_TOKEN: flags["telegram-token"],
    ATHENA_PUBLIC_URL: flags["public-url"],
    ATHENA_CLAUDE_PATH: anchored(flags["claude-path"]),
  };
  return Object.fromEntries(Object.entries(named).flatMap(([name, value]) => (value ? [[name, value.trim()]] : [])));
}

export function init(host: Host): Command {
  return command({
    summary:
      "Set up the model, the time zone and Telegram, checking each. With any of these values given, it asks nothing",
    args: {
      ...FLAGS,
      yes: { type: "boolean", alias: "y", description: "Ask nothing, and save what the environment has" },
      check: {
        type: "boolean",
        default: true,
        description: "Try each value",
        negativeDescription: "Save without trying",
      },
    },
    async run(args) {
      if (host.envFile !== undefined && !existsSync(host.envFile)) saveSettings(host.envFile, {});
      const config = await host.config();
      const file = new SettingsFile(host, config);
      const flags = fromFlags(args, config.ATHENA_MODEL_URL !== undefined);
      if (flags.ATHENA_MODEL_URL && !(flags.AGENT_MODEL ?? config.AGENT_MODEL))
        throw invalid("--model-url needs --model, the model's name there");
      const topics = [modelTopic(host), zoneTopic, telegramTopic(host), publicUrlTopic, claudeTopic];
      const given = { ...file.unsaved(topics.flatMap(({ names }) => names)), ...flags };
      const asks = process.stdin.isTTY && !args.yes && Object.keys(flags).length === 0;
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
