export const SCOPES = [
  "chat:write",
  "commands",
  "files:read",
  "files:write",
  "users:read",
  "im:write",
  "im:read",
  "im:history",
  "mpim:read",
  "mpim:history",
  "channels:read",
  "channels:history",
  "groups:read",
  "groups:history",
];

/** Everything that Slack needs to create the app. */
export const MANIFEST = {
  display_information: { name: "Athena" },
  features: {
    bot_user: { display_name: "athena", always_online: true },
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    slash_commands: [{ command: "/athena", description: "Give Athena a command", usage_hint: "help" }],
  },
  oauth_config: { scopes: { bot: SCOPES } },
  settings: {
    socket_mode_enabled: true,
    interactivity: { is_enabled: true },
    event_subscriptions: { bot_events: ["message.im", "message.mpim", "message.channels", "message.groups"] },
  },
};
