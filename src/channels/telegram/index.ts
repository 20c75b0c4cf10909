// poller -> intake -> (gatherer ->) the engine's inbox, and its outbox -> carrier. Previews follow its events.
import { SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Courier } from "../../engine/delivery/courier.ts";
import type { App } from "../../features/app.ts";
import { connect } from "./api.ts";
import { TelegramCarrier } from "./carrier.ts";
import { Commands } from "./commands.ts";
import { Door } from "./door.ts";
import { Gatherer } from "./gatherer.ts";
import { Intake } from "./intake.ts";
import { Journal } from "./journal.ts";
import { Poller } from "./poller.ts";
import { Previews } from "./previews.ts";
import { STATUS_METHOD } from "./status.ts";

export interface Bot {
  /** Nothing is said to Telegram before this. Resolves once the bot has been stopped. */
  start(): Promise<void>;
  /** Takes no more updates. Those that it has not taken stay with Telegram. */
  stop(): Promise<void>;
  /** Sends what the last turns left. */
  flush(): Promise<void>;
}

/** `onUnclaimed` gets the bot's username if it connects while nobody is allowed in. */
export function openBot(app: App, onUnclaimed: (bot: string) => Promise<void>): Bot {
  const { config, store, clock, delivery, peers, log } = app;
  const stopping = new AbortController();
  const { signal } = stopping;
  const journal = new Journal(store.db, clock);
  const door = new Door(app);
  const previews = new Previews(app);
  const gatherer = new Gatherer(app, journal, previews, signal);
  const commands = new Commands(app, journal, gatherer);
  const intake = new Intake(app, { journal, door, gatherer, commands, previews }, signal);

  const onConnect = async (bot: string): Promise<void> => {
    connect(config, 30 * SECOND)
      .setMyCommands({ commands: commands.menu })
      .catch((error: unknown) => log.warn(`Telegram: the command menu was not set: ${messageOf(error)}`));
    if (config.ATHENA_TELEGRAM_USERS.includes("*")) log.warn("Telegram: ATHENA_TELEGRAM_USERS lets anyone in");
    if (door.admitsNobody) await onUnclaimed(bot);
  };
  const poller = new Poller(app, { onConnect, onUpdates: (updates) => intake.receive(updates) }, signal);
  peers.offer(STATUS_METHOD, () => poller.status);

  let courier: Courier | undefined;
  let polling: Promise<void> | undefined;
  return {
    start() {
      courier = delivery.courier(new TelegramCarrier(app, door, previews));
      commands.reportInterrupted();
      gatherer.resume();
      return (polling = poller.run());
    },
    async stop() {
      stopping.abort();
      await polling;
      await Promise.all([gatherer.stopped(), commands.answered()]);
    },
    async flush() {
      previews.close();
      await courier?.close();
    },
  };
}
