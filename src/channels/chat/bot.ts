// Events go from the adapter through the intake, and perhaps the gatherer, to the engine's inbox.
// The carrier sends its outbox back through the adapter, and previews follow its events.
import type { Courier } from "../../engine/delivery/courier.ts";
import type { App } from "../../features/app.ts";
import type { Channel } from "../channel.ts";
import { chatOf } from "./address.ts";
import { ChatCarrier } from "./carrier.ts";
import { Chat } from "./chat.ts";
import { Commands } from "./commands.ts";
import { Door } from "./door.ts";
import { Gatherer } from "./gatherer.ts";
import { Intake } from "./intake.ts";
import { Journal } from "./journal.ts";
import type { Listener, Messenger } from "./messenger.ts";
import { Previews } from "./previews.ts";
import { statusMethod } from "./status.ts";

/** `onUnclaimed` gets the bot's name if it connects while nobody is allowed in. */
export async function openBot(app: App, messenger: Messenger, onUnclaimed: Listener["onConnect"]): Promise<Channel> {
  const chat = new Chat(app, messenger, await messenger.open(app));
  const stopping = new AbortController();
  const { signal } = stopping;
  const journal = new Journal(chat);
  const door = new Door(chat);
  const previews = new Previews(chat);
  const gatherer = new Gatherer(chat, journal, previews, signal);
  const commands = new Commands(chat, gatherer);
  const intake = new Intake(chat, journal, door, gatherer, commands, previews, signal);
  const listener: Listener = {
    status: {},
    menu: commands.menu,
    async onConnect(bot) {
      chat.log("info", `connected as @${bot}`);
      if (app.config[messenger.allowlist].includes("*")) chat.log("warn", `${messenger.allowlist} lets anyone in`);
      if (door.admitsNobody) await onUnclaimed(bot);
    },
    onEvents: (events, cursor) => intake.receive(events, cursor),
    cursor: () => journal.cursor(),
    positions: () =>
      journal.positions().flatMap((each) => (listener.admits(each.address) ? { ...each, isGroup: false } : [])),
    admits: (address) => door.admits(chatOf(address)),
  };
  app.peers.offer(statusMethod(messenger.name), () => listener.status);

  let courier: Courier | undefined;
  let listening: Promise<void> | undefined;
  return {
    start() {
      courier = app.delivery.courier(new ChatCarrier(chat, door, previews));
      commands.reportInterrupted();
      gatherer.resume();
      return (listening = chat.adapter.listen(listener, signal));
    },
    async stop() {
      stopping.abort();
      await listening;
      await Promise.all([gatherer.stopped(), commands.answered()]);
    },
    async flush() {
      previews.close();
      await courier?.close();
    },
  };
}
