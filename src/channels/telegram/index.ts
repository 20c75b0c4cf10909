import type { Messenger } from "../chat/messenger.ts";

export const telegram: Messenger = {
  name: "telegram",
  title: "Telegram",
  tokens: [{ setting: "TELEGRAM_BOT_TOKEN", flag: "telegram-token", label: "Bot token" }],
  tokenSource: "@BotFather",
  instructions: "To chat on Telegram, send /newbot to @BotFather (https://t.me/BotFather) and paste the token.",
  urlSetting: "TELEGRAM_API_URL",
  allowlist: "ATHENA_TELEGRAM_USERS",
  botName: async (config) => (await import("./api.ts")).botName(config),
  link: (bot, code) => `https://t.me/${bot}?start=${code}`,
  linkAdvice: "Scan the code or open the link, then press Start.",
  open: async (app) => (await import("./adapter.ts")).telegramAdapter(app),
};
