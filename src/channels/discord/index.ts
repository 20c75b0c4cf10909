import type { Messenger } from "../chat/messenger.ts";

export const discord: Messenger = {
  name: "discord",
  title: "Discord",
  tokens: [{ setting: "DISCORD_BOT_TOKEN", flag: "discord-token", label: "Discord bot token" }],
  tokenSource: "Discord's Developer Portal",
  instructions: [
    "To chat on Discord:",
    "  1. Open https://discord.com/developers/applications, press New Application and give it a name.",
    "  2. On its Bot page, turn on Message Content Intent and save.",
    "  3. On the same page, press Reset Token, and paste the token here.",
  ].join("\n"),
  urlSetting: "DISCORD_API_URL",
  allowlist: "ATHENA_DISCORD_USERS",
  botName: async (config) => (await import("./application.ts")).botName(config),
  advice: async (config) => (await import("./application.ts")).advice(config),
  linkAdvice: "To write to the bot, click it in your server's member list.",
  open: async (app) => (await import("./adapter.ts")).discordAdapter(app),
};
