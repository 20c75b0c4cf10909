// The commands that keep running. They differ only in the channels that they open.
import { isatty } from "node:tty";
import type { Channel } from "../../channels/channel.ts";
import { isSetUp, requireBots } from "../../channels/chat/check.ts";
import type { Messenger } from "../../channels/chat/messenger.ts";
import { LINK_TERMS, signInLink } from "../../channels/web/link.ts";
import type { App } from "../../features/app.ts";
import { OWNER } from "../../store/users.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { runService } from "../service.ts";
import { printPairingLink } from "./pair.ts";

async function openHttp(host: Host, app: App, address: string | undefined): Promise<Channel> {
  const server = await host.serveHttp(app, address ?? app.config.ATHENA_ADDR);
  app.log.info(`listening on ${server.url}`);
  // A log is no place for a secret, so only a terminal gets one.
  if (isatty(1)) print(`\nSign in to the web app: ${signInLink(app, OWNER, server.url)}\n${LINK_TERMS}\n`);
  return { stop: () => server.close() };
}

async function openMessenger(app: App, messenger: Messenger): Promise<Channel> {
  const { openBot } = await import("../../channels/chat/bot.ts");
  return openBot(app, messenger, (bot) => printPairingLink(app.store, messenger, bot));
}

/** Serves HTTP, and runs the bots of those messengers that are set up. With none it is `athena serve`. */
export function start(messengers: readonly Messenger[]): Command {
  return command({
    args: { addr: { type: "string", valueHint: "HOST:PORT", description: "Where to listen, instead of ATHENA_ADDR" } },
    async run({ addr }, host) {
      const config = await host.config();
      const ready = messengers.some((each) => isSetUp(each, config)) ? requireBots(messengers, config) : [];
      await runService(host, ready.length > 0 ? "start" : "serve", async (app) => {
        const bots = await Promise.all(ready.map((messenger) => openMessenger(app, messenger)));
        return [await openHttp(host, app, addr), ...bots];
      });
    },
  });
}

export function botAlone(messenger: Messenger): Command {
  return command({
    async run(_args, host) {
      requireBots([messenger], await host.config());
      await runService(host, messenger.name, async (app) => [await openMessenger(app, messenger)]);
    },
  });
}
