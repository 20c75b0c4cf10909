import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { invalid, messageOf } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import { openRoute, type Route } from "../../features/route.ts";
import { announceServer } from "../web/link.ts";
import { pageRoutes } from "../web/routes.ts";
import { accountRoutes } from "./account-routes.ts";
import { hostCheck, isLoopback, parseAddress } from "./address.ts";
import { openAiRoutes } from "./openai/routes.ts";
import { sweepScratchSessions } from "./openai/scratch.ts";
import { router } from "./router.ts";
import { sessionRoutes } from "./session-routes.ts";
import { timelineRoutes } from "./timeline-routes.ts";
import { turnRoutes } from "./turn-routes.ts";

/** How long, after the last turn, clients have to take their answers. */
const LAST_BYTES_MS = 5 * SECOND;

export interface HttpServer {
  url: string;
  /** Refuses new connections, ends the session feeds, and resolves once the other requests are answered. */
  close(): Promise<void>;
}

type Needs = Pick<
  App,
  | "agent"
  | "budget"
  | "cards"
  | "clock"
  | "commands"
  | "config"
  | "deletion"
  | "events"
  | "features"
  | "log"
  | "models"
  | "peers"
  | "runner"
  | "store"
  | "tracer"
  | "turns"
>;

function apiRoutes(app: Needs, closing: AbortSignal): Route[] {
  const routes: Route[] = [
    openRoute({
      method: "GET",
      path: "/health",
      summary: "Whether the server is up",
      answer: v.object({ status: v.literal("ok") }),
      handle: () => ({ status: "ok" as const }),
    }),
    openRoute({
      method: "GET",
      path: "/version",
      summary: "The running version",
      answer: v.object({ version: v.string() }),
      handle: () => ({ version: app.config.ATHENA_VERSION }),
    }),
    openRoute({
      method: "GET",
      path: "/openapi.json",
      summary: "This API as OpenAPI 3.1",
      answer: v.record(v.string(), v.unknown()),
      handle: async () => (await import("./openapi.ts")).openApi(routes, app.config.ATHENA_VERSION),
    }),
    ...accountRoutes(app),
    ...sessionRoutes(app),
    ...turnRoutes(app),
    ...timelineRoutes(app, closing),
    ...openAiRoutes(app),
    ...app.features.flatMap((feature) => feature.routes ?? []),
  ];
  return routes;
}

export function serveHttp(app: Needs, addressText: string): HttpServer {
  const { config, log } = app;
  const address = parseAddress(addressText);
  const closing = new AbortController();
  const elysia = router(app, [...apiRoutes(app, closing.signal), ...pageRoutes()], hostCheck(address, config));
  try {
    // Routes limit their own bodies, so that a refusal has the API's error shape.
    elysia.listen({ ...address, idleTimeout: 0, reusePort: false, maxRequestBodySize: Number.MAX_SAFE_INTEGER });
  } catch (error) {
    throw invalid(`cannot listen on ${addressText}: ${messageOf(error)}`);
  }
  if (config.ATHENA_AUTH === "proxy" && !isLoopback(address) && config.ATHENA_ALLOWED_HOSTS.length === 0) {
    log.warn("UNAUTHENTICATED: with ATHENA_AUTH=proxy, whoever reaches this port can act as any user");
  }
  const url = `http://${addressText.replace(/\d+$/, String(elysia.server?.port))}`;
  announceServer(app, url);
  sweepScratchSessions(app);
  return {
    url,
    async close() {
      closing.abort();
      // A client that has stopped reading or sending would otherwise hold the process up for ever.
      const patience = app.runner.idle().then(() => Bun.sleep(LAST_BYTES_MS));
      await Promise.race([elysia.stop(), patience]);
    },
  };
}
