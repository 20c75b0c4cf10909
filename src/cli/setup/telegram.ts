import { systemClock } from "../../base/clock.ts";
import { botName } from "../../channels/telegram/check.ts";
import { Pairing, telegramIdentity } from "../../channels/telegram/pairing.ts";
import { printPairingLink } from "../commands/pair.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { question } from "../terminal/question.ts";
import type { Topic } from "./topic.ts";

export function telegramTopic(host: Host): Topic {
  let bot: string | undefined;
  return {
    name: "Telegram",
    names: ["TELEGRAM_BOT_TOKEN", "TELEGRAM_API_URL"],
    isSet: (config) => config.TELEGRAM_BOT_TOKEN !== undefined,
    async ask() {
      print("\nTo chat on Telegram, send /newbot to @BotFather (https://t.me/BotFather) and paste the token.");
      return { TELEGRAM_BOT_TOKEN: await question("Bot token (not shown; Enter skips): ", { hidden: true }) };
    },
    describe: () => "a token",
    async check(config) {
      bot = await botName(config);
      return `@${bot}`;
    },
    async finish({ TELEGRAM_BOT_TOKEN }) {
      if (TELEGRAM_BOT_TOKEN === undefined) return;
      const store = await host.store();
      const paired = new Pairing(store, systemClock).accounts();
      if (paired.some(({ id }) => store.users.find(telegramIdentity(id))?.isOwner)) return;
      if (bot === undefined) print("`athena pair` shows the link that lets you in to the bot.");
      else await printPairingLink(store, bot);
    },
  };
}
