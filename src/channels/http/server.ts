import { type Context, Elysia } from "elysia";
import { SECOND } from "../../base/clock.ts";
import { AthenaError, invalid, messageOf, notFound } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import { openRoute, type Route, templateOf } from "../../features/route.ts";
import { announceServer } from "../web/link.ts";
import { pageRoutes } from "../web/routes.ts";
import { accountRoutes } from "./account-routes.ts";
import { hostCheck, isLoopback, parseAddress } from "./address.ts";
import { authenticator } from "./auth.ts";
import { errorResponse } from "./errors.ts";
import { openAiRoutes } from "./openai/routes.ts";
import { sweepScratchSessions } from "./openai/scratch.ts";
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

interface Incoming {
  request: Request;
  params?: Record<string, string>;
  query: Record<string, string | undefined>;
}

function apiRoutes(app: App, closing: AbortSignal): Route[] {
  const routes: Route[] = [
    openRoute({
      method: "GET",
      path: "/health",
      summary: "Whether the server is up",
      handle: () => ({ status: "ok" }),
    }),
    openRoute({
      method: "GET",
      path: "/version",
      summary: "The running version",
      handle: () => ({ version: app.config.ATHENA_VERSION }),
    }),
    openRoute({
      method: "GET",
      path: "/openapi.json",
      summary: "This API as OpenAPI 3.1",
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

export function serveHttp(app: App, addressText: string): HttpServer {
  const { config, log, tracer } = app;
  const address = parseAddress(addressText);
  const isOurHost = hostCheck(address, config);
  const authenticate = authenticator(app);
  const closing = new AbortController();

  const answer = async (
    route: Pick<Route, "handle">,
    { request, params, query }: Incoming,
    traceparent?: string,
  ): Promise<Response> => {
    try {
      if (!isOurHost(request.headers.get("host")))
        throw new AthenaError("forbidden_host", "this Host is not served; ATHENA_ALLOWED_HOSTS lists those that are");
      return await route.handle({
        request,
        query,
        traceparent,
        param: (name) => params?.[name] ?? "",
        authenticate: () => authenticate(request),
      });
    } catch (error) {
      return errorResponse(error, log);
    }
  };

  const traced = async (route: Route, incoming: Incoming): Promise<Response> => {
    const path = templateOf(route);
    const attributes = { "http.request.method": route.method, "http.route": path };
    const span = tracer?.start(`${route.method} ${path}`, {
      kind: "server",
      parent: incoming.request.headers.get("traceparent"),
      attributes,
    });
    const response = await answer(route, incoming, span?.traceparent);
    if (!span) return response;
    response.headers.set("traceparent", span.traceparent);
    response.headers.set("x-trace-id", span.traceparent.slice(3, 35));
    span.set({ "http.response.status_code": response.status });
    if (response.status >= 500) span.fail(String(response.status), "the request failed");
    span.end();
    return response;
  };

  const handle = tracer ? traced : answer;
  const nowhere = { handle: () => Promise.reject(notFound("no such path, or not with this method")) };
  // Generating code for each route would cost megabytes, and these handlers leave it nothing to save.
  const elysia = new Elysia({ aot: false }).onError(({ code, error, request }) =>
    code === "NOT_FOUND" ? answer(nowhere, { request, query: {} }) : errorResponse(error, log),
  );
  for (const route of [...apiRoutes(app, closing.signal), ...pageRoutes()]) {
    const handler = ({ request, params, query, set }: Context): Promise<Response> => {
      // Elysia would copy the response to add cookies, though it has none to add.
      set.cookie = undefined;
      return handle(route, { request, params, query });
    };
    // Uptime monitors ask with HEAD.
    const isPublicPage = route.open && route.method === "GET" && !route.path.includes(":");
    // Each route reads its own body, after authenticating. Elysia leaves alone that of a route marked as mounted.
    for (const method of isPublicPage ? ["GET", "HEAD"] : [route.method])
      elysia.route(method, route.path, handler, { config: { mount: handler } });
  }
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
