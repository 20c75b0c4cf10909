// As much of the HTTP API as evals and the load check use.
import * as v from "valibot";
import { MINUTE, SECOND } from "../base/clock.ts";
import { AthenaError, type ErrorCode, invalid, messageOf } from "../base/errors.ts";
import { tryJson } from "../base/parse.ts";
import { excerpt } from "../base/text.ts";
import { parseTraceparent } from "../telemetry/tracer.ts";
import type { ObservedCall } from "./graders.ts";

const Created = v.object({ id: v.string() });
const Answer = v.object({
  reply: v.string(),
  run: v.object({
    run_id: v.string(),
    status: v.string(),
    model: v.string(),
    model_calls: v.number(),
    input_tokens: v.number(),
    output_tokens: v.number(),
  }),
});
const Called = v.object({ function: v.object({ name: v.string(), arguments: v.string() }) });
const Messages = v.object({ messages: v.array(v.object({ tool_calls: v.optional(v.array(Called), []) })) });
const Refusal = v.object({ error: v.object({ message: v.string() }) });

type Reply<Body> = { body: Body; headers: Headers };

interface Caller {
  /** A name, or the identity `http:NAME` that the server makes of it. */
  user: string;
  token: string | undefined;
  timeoutMs?: number;
}

export class ApiClient {
  readonly url: string;

  constructor(
    url: string,
    private readonly caller: Caller,
  ) {
    const parsed = /^https?:\/\//i.test(url) ? URL.parse(url) : null;
    if (!parsed) throw invalid("a server's address starts with http:// or https://, such as http://127.0.0.1:8080");
    if (parsed.username || parsed.password) throw invalid("put the token in ATHENA_API_TOKEN, not in the address");
    this.url = parsed.origin + parsed.pathname.replace(/\/+$/, "");
  }

  async #request<Body>(schema: v.GenericSchema<unknown, Body>, path: string, body?: object): Promise<Reply<Body>> {
    const { user, token, timeoutMs = 10 * MINUTE } = this.caller;
    const method = body ? "POST" : "GET";
    const failure = (why: string, code: ErrorCode = "unavailable"): AthenaError =>
      new AthenaError(code, `${method} ${this.url}${path}: ${why}`);
    const signal = AbortSignal.timeout(timeoutMs);
    const { status, headers, text } = await fetch(this.url + path, {
      method,
      headers: {
        "content-type": "application/json",
        "x-athena-user": user.replace(/^http:/, ""),
        ...(token && { authorization: `Bearer ${token}` }),
      },
      body: JSON.stringify(body),
      redirect: "manual",
      timeout: false,
      signal,
    })
      .then(async (response) => ({ status: response.status, headers: response.headers, text: await response.text() }))
      .catch((error: unknown) => {
        throw failure(signal.aborted ? `no answer within ${timeoutMs / SECOND} s` : messageOf(error));
      });
    const json = tryJson(text);
    if (status === 401)
      throw failure(`401: the server ${token ? "refused" : "needs"} ATHENA_API_TOKEN`, "unauthorized");
    if (status >= 300) throw failure(`${status}: ${excerpt(v.is(Refusal, json) ? json.error.message : text, 300)}`);
    const parsed = v.safeParse(schema, json);
    if (!parsed.success) throw failure("the answer is not that of Athena's API");
    return { body: parsed.output, headers };
  }

  async createSession(prefix: string): Promise<string> {
    return (await this.#request(Created, "/sessions", { name: `${prefix}-${Bun.randomUUIDv7()}` })).body.id;
  }

  async say(sessionId: string, text: string): Promise<v.InferOutput<typeof Answer> & { trace_id: string | null }> {
    const { body, headers } = await this.#request(Answer, `/sessions/${sessionId}/messages`, { text });
    return { ...body, trace_id: parseTraceparent(headers.get("traceparent"))?.traceId ?? headers.get("x-trace-id") };
  }

  async toolCalls(sessionId: string): Promise<ObservedCall[]> {
    const { messages } = (await this.#request(Messages, `/sessions/${sessionId}/messages`)).body;
    return messages.flatMap(({ tool_calls }) => tool_calls.map((call) => call.function));
  }
}
