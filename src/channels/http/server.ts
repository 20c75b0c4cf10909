import { Elysia } from "elysia";
import { AthenaError, invalid, messageOf, notFound } from "../../base/errors.ts";
import { openRoute, type Route } from "../../engine/route.ts";
import type { App } from "../../engine/services.ts";
import { hostCheck, isLoopback, parseAddress } from "./address.ts";
import { authenticator } from "./auth.ts";
import { errorResponse } from "./errors.ts";
import { sessionRoutes } from "./session-routes.ts";
import { turnRoutes } from "./turn-routes.ts";

export interface HttpServer {
  url: string;
  /** Refuses new connections, and resolves once the open requests are answered. */
  close(): Promise<void>;
}

interface Incoming {
  request: Request;
  params?: Record<string, string>;
  query: Record<string, string | undefined>;
}

function allRoutes(app: App): Route[] {
  return [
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
    ...sessionRoutes(app),
    ...turnRoutes(app),
    ...app.features.flatMap((feature) => feature.routes ?? []),
  ];
}

export function serveHttp(app: App, addressText: string): HttpServer {
  const { config, log, tracer } = app;
  const address = parseAddress(addressText);
  const isOurHost = hostCheck(address, config);
  const authenticate = authenticator(app);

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
    const path = route.path.replace(/:(\w+)/g, "{$1}");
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
  const elysia = new Elysia().onError(({ code, error, request }) =>
    code === "NOT_FOUND" ? answer(nowhere, { request, query: {} }) : errorResponse(error, log),
  );
  for (const route of allRoutes(app)) {
    elysia.route(route.method, route.path, ({ request, params, query }) => handle(route, { request, params, query }), {
      parse: "none",
    });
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
  return {
    url: `http://${addressText.replace(/\d+$/, String(elysia.server?.port))}`,
    async close() {
      await elysia.stop();
    },
  };
}
