// Requests to OpenSandbox's lifecycle server, and through its proxy to a sandbox's execd.

import * as v from "valibot";
import { readUpTo } from "../../base/body.ts";
import { MINUTE } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { tryJson } from "../../base/parse.ts";
import { excerpt } from "../../base/text.ts";

/** Creating a sandbox may pull its image first. */
const TIMEOUT_MS = 4 * MINUTE;
const MAX_ANSWER_BYTES = 1024 * 1024;

export class Refusal extends AthenaError {
  constructor(
    readonly status: number,
    body: string,
  ) {
    super("unavailable", `OpenSandbox answered HTTP ${status}: ${excerpt(body, 300)}`);
  }
}

export function isStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof Refusal && statuses.includes(error.status);
}

async function textOf(response: Response): Promise<string> {
  return (await readUpTo(response, MAX_ANSWER_BYTES)).bytes.toString();
}

export class Api {
  constructor(
    readonly base: string,
    readonly headers: Readonly<Record<string, string>>,
  ) {}

  /** `route` is a method and a path. Throws a `Refusal` for any answer but a success. */
  async send(
    route: string,
    body?: object,
    { signal = AbortSignal.timeout(TIMEOUT_MS), headers = {} } = {},
  ): Promise<Response> {
    const [method, path] = route.split(" ");
    const isJson = body !== undefined && !(body instanceof FormData);
    const response = await fetch(this.base + path, {
      method,
      headers: { ...this.headers, ...headers, ...(isJson && { "content-type": "application/json" }) },
      body: isJson ? JSON.stringify(body) : body,
      // A redirect would carry the key elsewhere.
      redirect: "manual",
      signal,
    }).catch((error: unknown) => {
      throw new AthenaError("unavailable", `OpenSandbox could not be reached: ${messageOf(error)}`);
    });
    if (!response.ok) throw new Refusal(response.status, await textOf(response));
    return response;
  }

  async ask<Answer>(schema: v.GenericSchema<unknown, Answer>, route: string, body?: object): Promise<Answer> {
    const answer = v.safeParse(schema, tryJson(await textOf(await this.send(route, body))));
    if (!answer.success) throw new AthenaError("unavailable", `OpenSandbox's answer to ${route} was not understood.`);
    return answer.output;
  }
}
