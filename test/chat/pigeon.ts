// A messenger with no wire, for bots that run in the test's own process.
import { openBot } from "../../src/channels/chat/bot.ts";
import { plain } from "../../src/channels/chat/split.ts";
import { defer } from "../support/cleanup.ts";
import { until } from "../support/wait.ts";

export async function run(app, messenger) {
  const bot = await openBot(app, messenger, async () => {});
  void bot.start();
  defer(() => bot.stop().then(() => bot.flush()));
}

/** Its messages hold 80 characters, and it has no previews. */
export function pigeon() {
  const sent = [];
  let listener;
  const read = (wire) => ({ wire, words: wire.text, details: [], sentAt: wire.at });
  const adapter = {
    limits: {
      room: () => 80,
      buttons: 5,
      buttonDataBytes: 100,
      previewGapMs: { chat: 1000, all: 0 },
      renewalMs: { typing: 1000 },
    },
    async listen(given, stop) {
      listener = given;
      await new Promise((resolve) => stop.addEventListener("abort", resolve));
    },
    read,
    render: plain,
    send: async (address, { text }, keys) => String(sent.push({ address, text, keys })),
    typing: async () => {},
  };
  const messenger = {
    name: "pigeon",
    title: "Pigeon",
    tokens: [{ setting: "PIGEON_TOKEN" }],
    allowlist: "PIGEON_USERS",
    botName: async () => "loft",
    open: async () => adapter,
  };
  const say = (address, text, key = crypto.randomUUID()) => {
    const [id] = address.split(":");
    const message = read({ text, at: Date.now() });
    return listener.onEvents([{ kind: "message", message, key, address, speaker: { id, label: id } }]);
  };
  const heard = (count) => until(() => sent[count - 1], `message ${count}`);
  return { messenger, adapter, say, sent, heard };
}
