import type { Messenger } from "../chat/messenger.ts";
import { MANIFEST } from "./manifest.ts";

export const slack: Messenger = {
  name: "slack",
  title: "Slack",
  tokens: [
    { setting: "SLACK_APP_TOKEN", flag: "slack-app-token", label: "Slack app-level token, xapp-…" },
    { setting: "SLACK_BOT_TOKEN", flag: "slack-bot-token", label: "Slack bot token, xoxb-…" },
  ],
  tokenSource: "https://api.slack.com/apps",
  instructions: `To chat on Slack, make an app of your own:
1. Open this link, which holds the app's manifest. Pick your workspace, and press Next and Create.
   https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(MANIFEST))}
2. Under Basic Information, App-Level Tokens, generate a token with the scope connections:write.
3. Under Install App, install it to your workspace, and copy the Bot User OAuth Token.`,
  urlSetting: "SLACK_API_URL",
  allowlist: "ATHENA_SLACK_USERS",
  botName: async (config) => (await import("./api.ts")).botName(config),
  advice: async (config) => (await import("./api.ts")).advice(config),
  linkAdvice: "The bot is under Apps in Slack's sidebar.",
  commandPrefix: "!",
  open: async (app) => (await import("./adapter.ts")).slackAdapter(app),
};
