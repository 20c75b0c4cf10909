// Events go from the adapter through the intake, and perhaps the gatherer, to the engine's inbox.
// The carrier sends its outbox back through the adapter, and previews follow its events.
import { backoff, MINUTE, pause, SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Courier } from "../../engine/delivery/courier.ts";
import type { App } from "../../features/app.ts";
import type { Channel } from "../channel.ts";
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

/** An adapter that gives up is started again, so that its fault ends neither its bot nor the process. */
async function keepListening(chat: Chat, listener: Listener, stop: AbortSignal): Promise<void> {
  for (let failures = 0; !stop.aborted; failures++) {
    try {
      return await chat.adapter.listen(listener, stop);
    } catch (error) {
      if (stop.aborted) return;
      listener.status.problem = messageOf(error);
      chat.log("error", `listening failed: ${messageOf(error)}`);
      await pause(backoff(failures, SECOND, 5 * MINUTE), stop);
    }
  }
}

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
      journal
        .positions()
        .filter(({ address }) => door.reaches(address))
        .map((each) => ({ ...each, isGroup: door.groups.has(each.address) })),
    admits: (address) => door.reaches(address),
  };
  app.peers.offer(statusMethod(messenger.name), () => listener.status);

  let courier: Courier | undefined;
  let listening: Promise<void> | undefined;
  return {
    start() {
      courier = app.delivery.courier(new ChatCarrier(chat, door, previews, commands));
      commands.reportInterrupted();
      gatherer.resume();
      previews.sweep();
      return (listening = keepListening(chat, listener, signal));
    },
    async stop() {
      stopping.abort();
      await listening;
      await Promise.all([gatherer.stopped(), commands.answered()]);
    },
    async flush() {
      await Promise.all([previews.close(), courier?.close()]);
    },
  };
}
