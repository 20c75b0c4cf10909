// HTTP routes as data, so that a feature can offer one without knowing the server.
import type * as v from "valibot";
import type { User } from "../store/users.ts";

export interface RouteCall {
  request: Request;
  /** The value of a `:name` in the path. */
  param(name: string): string;
  /** Who is calling, as of now. Throws `unauthorized` for nobody. */
  authenticate(): User;
  traceparent: string | undefined;
}

interface Definition<Body, Query, Caller, Answer> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  summary: string;
  query?: v.GenericSchema<unknown, Query>;
  body?: v.GenericSchema<unknown, Body>;
  /** 2 MB unless given. */
  maxBodyBytes?: number;
  /** It writes only through `db.commit`, which waits for a lock by itself. */
  onlyCommits?: true;
  /** The JSON of a success, for the OpenAPI document. It also types what `handle` gives. */
  answer?: v.GenericSchema<Answer>;
  /** The other media types that a success can have. A route with neither these nor `answer` answers 204. */
  produces?: readonly string[];
  /** Runs once the caller, the query and the body have passed. Anything but a `Response` is sent as JSON, with status 200. */
  handle(
    call: RouteCall & Caller & { body: Body; query: Query },
  ): NoInfer<Answer> | Response | Promise<NoInfer<Answer> | Response>;
}

export interface Route extends Definition<unknown, unknown, { user?: User }, unknown> {
  /** Answers without a caller's credentials. */
  open: boolean;
}

/** A route for a known user. */
export function route<Body = undefined, Query = unknown, Answer = object>(
  definition: Definition<Body, Query, { user: User }, Answer>,
): Route {
  return { ...definition, open: false };
}

/** A route for anyone, or one that carries its own secret in its path. */
export function openRoute<Body = undefined, Query = unknown, Answer = object>(
  definition: Definition<Body, Query, { user?: User }, Answer>,
): Route {
  return { ...definition, open: true };
}

/** Its path as OpenAPI and OpenTelemetry write it: `/sessions/{id}`. */
export function templateOf({ path }: Route): string {
  return path.replace(/:(\w+)/g, "{$1}");
}
