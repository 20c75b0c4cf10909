import { requireBotSettings } from "../../channels/telegram/check.ts";
import type { App } from "../../features/app.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { type Channel, runService } from "../service.ts";
import { printPairingLink } from "./pair.ts";

export async function telegramChannel(app: App): Promise<Channel> {
  const { openBot } = await import("../../channels/telegram/index.ts");
  return openBot(app, (bot) => printPairingLink(app.store, bot));
}

export function telegram(host: Host): Command {
  return command({
    async run() {
      requireBotSettings(await host.config());
      await runService(host, "telegram", async (app) => [await telegramChannel(app)]);
    },
  });
}
