// HTTP routes as data, so that a feature can offer one without knowing the server.

import * as v from "valibot";
import { readWhole } from "../base/body.ts";
import { decodeJson } from "../base/bulk.ts";
import { AthenaError, invalid } from "../base/errors.ts";
import { parse } from "../base/parse.ts";
import type { User } from "../store/users.ts";

export const MAX_BODY_BYTES = 2 * 1024 * 1024;

export interface RouteCall {
  request: Request;
  /** The value of a `:name` in the path. */
  param(name: string): string;
  query: Record<string, string | undefined>;
  /** Who is calling, as of now. Throws `unauthorized` for nobody. */
  authenticate(): User;
  traceparent: string | undefined;
}

interface Description {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  summary: string;
  /** The media types of a success, where it is not just JSON. */
  produces?: readonly string[];
  /** The JSON of a success, for the OpenAPI document. It also types what `handle` gives. */
  answer?: v.GenericSchema;
}

export interface Route extends Description {
  /** Answers without a caller's credentials. */
  open: boolean;
  body?: v.GenericSchema;
  query?: v.GenericSchema;
  handle(call: RouteCall): Promise<Response>;
}

interface Definition<Body, Query, Caller, Answer> extends Description {
  answer?: v.GenericSchema<Answer>;
  body?: v.GenericSchema<unknown, Body>;
  /** `MAX_BODY_BYTES` unless given. */
  maxBodyBytes?: number;
  query?: v.GenericSchema<unknown, Query>;
  /** Anything but a `Response` is sent as JSON, with status 200. */
  handle(
    call: Omit<RouteCall, "query"> & Caller & { body: Body; query: Query },
  ): NoInfer<Answer> | Response | Promise<NoInfer<Answer> | Response>;
}

/** Whatever its content type, since `curl -d` calls everything a form. */
async function readJson(request: Request, maxBytes = MAX_BODY_BYTES): Promise<unknown> {
  const bytes = await readWhole(request, maxBytes);
  if (!bytes) throw new AthenaError("too_large", `the body is over ${maxBytes / 1024 / 1024} MB`);
  const value = await decodeJson(bytes);
  if (value === undefined) throw invalid("the body is not JSON");
  return value;
}

function build<Body, Query, Caller, Answer>(
  definition: Definition<Body, Query, Caller, Answer>,
  open: boolean,
  callerOf: (call: RouteCall) => Caller,
): Route {
  const { body: bodySchema = v.any(), query: querySchema = v.any() } = definition;
  return {
    ...definition,
    open,
    async handle(call) {
      const caller = callerOf(call);
      const query = parse<v.GenericSchema<unknown, Query>>(querySchema, call.query);
      const body = parse<v.GenericSchema<unknown, Body>>(
        bodySchema,
        definition.body && (await readJson(call.request, definition.maxBodyBytes)),
      );
      const answer = await definition.handle({ ...call, ...caller, body, query });
      return answer instanceof Response ? answer : Response.json(answer);
    },
  };
}

/** A route for a known user. */
export function route<Body = undefined, Query = unknown, Answer = object>(
  definition: Definition<Body, Query, { user: User }, Answer>,
): Route {
  return build(definition, false, (call) => ({ user: call.authenticate() }));
}

/** A route for anyone, or one that carries its own secret in its path. */
export function openRoute<Body = undefined, Query = unknown, Answer = object>(
  definition: Definition<Body, Query, object, Answer>,
): Route {
  return build(definition, true, () => ({}));
}

/** Its path as OpenAPI and OpenTelemetry write it: `/sessions/{id}`. */
export function templateOf({ path }: Route): string {
  return path.replace(/:(\w+)/g, "{$1}");
}
