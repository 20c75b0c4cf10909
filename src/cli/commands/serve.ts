import { isatty } from "node:tty";
import { serveHttp } from "../../channels/http/server.ts";
import { LINK_TERMS, signInLink } from "../../channels/web/link.ts";
import type { App } from "../../features/app.ts";
import { OWNER } from "../../store/users.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { type Channel, runService } from "../service.ts";

export const ADDRESS_FLAG = {
  addr: { type: "string", valueHint: "HOST:PORT", description: "Where to listen, instead of ATHENA_ADDR" },
} as const;

export function httpChannel(app: App, address: string | undefined): Channel {
  const server = serveHttp(app, address ?? app.config.ATHENA_ADDR);
  app.log.info(`listening on ${server.url}`);
  // A log is no place for a secret, so only a terminal gets one.
  if (isatty(1)) print(`\nSign in to the web app: ${signInLink(app, OWNER, server.url)}\n${LINK_TERMS}\n`);
  return { stop: () => server.close() };
}

export function serve(host: Host): Command {
  return command({
    args: ADDRESS_FLAG,
    run: ({ addr }) => runService(host, "serve", async (app) => [httpChannel(app, addr)]),
  });
}
