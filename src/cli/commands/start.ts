import { requireBotSettings } from "../../channels/telegram/check.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { runService } from "../service.ts";
import { ADDRESS_FLAG, httpChannel } from "./serve.ts";
import { telegramChannel } from "./telegram.ts";

export function start(host: Host): Command {
  return command({
    args: ADDRESS_FLAG,
    async run({ addr }) {
      const config = await host.config();
      // The other processes leave Telegram's outbox to one in the role `start`, so without a bot this is only `serve`.
      if (config.TELEGRAM_BOT_TOKEN === undefined)
        return runService(host, "serve", async (app) => [httpChannel(app, addr)]);
      requireBotSettings(config);
      return runService(host, "start", async (app) => {
        const bot = await telegramChannel(app);
        return [httpChannel(app, addr), bot];
      });
    },
  });
}
