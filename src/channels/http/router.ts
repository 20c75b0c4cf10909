// Hands routes to Elysia. A request is admitted, then its body is read, then Elysia validates it, then it is handled.
import { type AnyElysia, type Context, Elysia } from "elysia";
import * as v from "valibot";
import { AthenaError, invalid, notFound } from "../../base/errors.ts";
import { parse } from "../../base/parse.ts";
import type { App } from "../../features/app.ts";
import { type Route, templateOf } from "../../features/route.ts";
import type { User } from "../../store/users.ts";
import type { Span } from "../../telemetry/tracer.ts";
import { authenticator } from "./auth.ts";
import { errorResponse } from "./errors.ts";
import { bodyBytes, readJson } from "./json-body.ts";
import { addressTo, holdRequest, wholeResponse } from "./outlet.ts";

/** Elysia need only find that something is wrong, since `refusal` names the faults. */
const TO_FIRST_FAULT = { abortEarly: true };

const JSON_HEADERS = { "content-type": "application/json;charset=utf-8" };

/** What is known of a request as it passes from one hook to the next. */
interface Visit {
  route: Route;
  span: Span | undefined;
  user?: User;
  json?: unknown;
}

function foreignHost(): AthenaError {
  return new AthenaError("forbidden_host", "this Host is not served; ATHENA_ALLOWED_HOSTS lists those that are");
}

function endTrace(span: Span | undefined, response: Response): Response {
  if (!span) return response;
  response.headers.set("traceparent", span.traceparent);
  response.headers.set("x-trace-id", span.traceparent.slice(3, 35));
  span.set({ "http.response.status_code": response.status });
  if (response.status >= 500) span.fail(String(response.status), "the request failed");
  span.end();
  return response;
}

/** Why Elysia refused a query or a body, in the words that Athena uses for any bad input. */
function refusal({ route, json }: Visit, query: unknown): unknown {
  try {
    if (route.query) parse(route.query, query);
    if (route.body && json !== undefined) parse(route.body, json);
    return invalid("the body is not JSON");
  } catch (error) {
    return error;
  }
}

export function router(
  { config, store, log, tracer }: Pick<App, "config" | "store" | "log" | "tracer">,
  routes: readonly Route[],
  isOurHost: (host: string | null) => boolean,
): AnyElysia {
  const authenticate = authenticator({ config, store });
  const visits = new WeakMap<Request, Visit>();

  /** Checks a request's Host and its caller, in whichever hook meets it first. */
  const admit = (route: Route, request: Request): Visit => {
    const known = visits.get(request);
    if (known) return known;
    const span = tracer?.start(`${route.method} ${templateOf(route)}`, {
      kind: "server",
      parent: request.headers.get("traceparent"),
      attributes: { "http.request.method": route.method, "http.route": templateOf(route) },
    });
    const visit: Visit = { route, span };
    visits.set(request, visit);
    if (!isOurHost(request.headers.get("host"))) throw foreignHost();
    if (!route.open) visit.user = authenticate(request);
    return visit;
  };

  // Generating code for each route would cost megabytes of memory.
  const elysia = new Elysia({ aot: false })
    // Elysia would read a type that it knows by itself, for anyone and with no cap, and `curl -d` calls JSON a form.
    .onRequest(({ request }) => request.headers.set("content-type", "*/*"))
    .onError(({ code, error, request, query }) => {
      const visit = visits.get(request);
      let cause: unknown = error;
      if (code === "VALIDATION" && visit) cause = refusal(visit, query);
      if (code === "NOT_FOUND")
        cause = isOurHost(request.headers.get("host"))
          ? notFound("no such path, or not with this method")
          : foreignHost();
      return endTrace(visit?.span, errorResponse(cause, log));
    });

  for (const route of routes) {
    const hold = (user: User | undefined, request: Request): Disposable | undefined =>
      user && holdRequest(user, route.body ? bodyBytes(request, route.maxBodyBytes) : 0);
    const hooks = {
      async parse({ request }: Context): Promise<unknown> {
        const visit = admit(route, request);
        using _reading = hold(visit.user, request);
        visit.json = route.body && (await readJson(request, route.maxBodyBytes));
        return visit.json;
      },
      transform: ({ request }: Context): void => void admit(route, request),
      query: route.query && v.config(route.query, TO_FIRST_FAULT),
      body: route.body && v.config(route.body, TO_FIRST_FAULT),
    };
    const handler = async ({ request, params, query, body, set }: Context): Promise<Response> => {
      const { user, span } = admit(route, request);
      using _working = hold(user, request);
      // With no cookies to add, Elysia passes the response on instead of copying it through a stream.
      set.cookie = undefined;
      // A write under another program's lock would otherwise hold up every read.
      if (route.method !== "GET" && !route.onlyCommits) await store.db.whenWritable();
      const answer = await route.handle({
        request,
        user,
        query,
        body,
        traceparent: span?.traceparent,
        param: (name) => params?.[name] ?? "",
        authenticate: () => authenticate(request),
      });
      const response = answer instanceof Response ? answer : wholeResponse(JSON.stringify(answer), JSON_HEADERS);
      return endTrace(span, addressTo(user, response));
    };
    elysia.route(route.method, route.path, handler, hooks);
    // Uptime monitors ask with HEAD.
    if (route.open && route.method === "GET" && !route.path.includes(":"))
      elysia.route("HEAD", route.path, handler, hooks);
  }
  return elysia;
}
