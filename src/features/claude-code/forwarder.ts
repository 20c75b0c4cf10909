// A launch's way to the Messages API. It adds the real credential and counts what passes, for any process in the sandbox.
import { EventSourceParserStream } from "eventsource-parser/stream";
import { messageOf } from "../../base/errors.ts";
import { isRecord, tryJson } from "../../base/parse.ts";
import { redact } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import { MIB } from "../../sandbox/sandbox.ts";
import { fillIn } from "../../sandbox/secrets/placeholders.ts";
import { credentialsOf } from "./credentials.ts";
import { type Meter, ResponseMeter } from "./meter.ts";

const PATHS = ["/v1/messages", "/v1/messages/count_tokens"];
/** The API's own limit. */
const MAX_REQUEST_BYTES = 32 * MIB;
/** Bounds how far past its cap a launch can get. */
const MAX_IN_FLIGHT = 8;
const REQUEST_HEADERS = /^(anthropic-|x-stainless-|x-claude-|x-app$|user-agent$|accept$|content-type$)/;
const RESPONSE_HEADERS = /^(anthropic-ratelimit-|retry-after|x-should-retry$|request-id$|content-type$)/;

interface Terms {
  config: Config;
  meter: Meter;
  /** The launch may reach the internet. */
  online: boolean;
  /** Called when a request is refused for want of money. */
  onLimit(reason: string): void;
}

function refusal(status: number, message: string): Response {
  return Response.json({ type: "error", error: { type: "api_error", message: `Athena: ${message}` } }, { status });
}

function only(headers: Headers, names: RegExp): Headers {
  return new Headers([...headers].filter(([name]) => names.test(name)));
}

/** The API can fetch addresses for its caller, which would be a way around a closed network. */
function reachesOut(node: unknown): boolean {
  if (Array.isArray(node)) return node.some(reachesOut);
  if (!isRecord(node)) return false;
  if (node.type === "tool_use") return false;
  if (typeof node.type === "string" && /^(url$|web_(search|fetch)_\d)/.test(node.type)) return true;
  return [node.tools, node.mcp_servers, node.system, node.messages, node.content, node.source].some(reachesOut);
}

/** Each event is counted before it is passed on, so the caller's next request finds it paid for. */
async function relay(
  source: ReadableStream<Uint8Array<ArrayBuffer>>,
  meter: ResponseMeter,
  secrets: readonly string[],
  respond: (stream: ReadableStream<string>) => void,
): Promise<void> {
  let caller: ReadableStreamDefaultController<string> | undefined;
  respond(new ReadableStream({ start: (stream) => void (caller = stream), cancel: () => (caller = undefined) }));
  try {
    const events = source.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const { event = "message", data } of events) {
      meter.take(tryJson(data));
      caller?.enqueue(`event: ${event}\ndata: ${redact(data, secrets).replaceAll("\n", " ")}\n\n`);
    }
  } finally {
    caller?.close();
    meter.end();
  }
}

export class Forwarder {
  readonly #server: Bun.Server<undefined>;
  readonly #closing = new AbortController();
  readonly #inFlight = new Set<Promise<void>>();

  constructor(
    socket: string,
    private readonly terms: Terms,
  ) {
    this.#server = Bun.serve({
      unix: socket,
      maxRequestBodySize: MAX_REQUEST_BYTES,
      fetch: (request, server) => {
        server.timeout(request, 0);
        return this.#answer(request);
      },
      error: (error) => refusal(502, redact(messageOf(error), terms.config.secrets)),
    });
  }

  async #answer(request: Request): Promise<Response> {
    const { meter, online, onLimit } = this.terms;
    const { pathname, search } = new URL(request.url);
    if (request.method !== "POST" || !PATHS.includes(pathname)) return refusal(404, "only messages are forwarded");
    const body = tryJson(await request.text());
    if (!isRecord(body)) return refusal(400, "the body is not a JSON object");
    if (!online && reachesOut(body)) return refusal(400, "the network is closed for this session");
    const spent = meter.refusal;
    if (spent) {
      onLimit(spent);
      return refusal(402, spent);
    }
    if (this.#inFlight.size >= MAX_IN_FLIGHT) return refusal(429, "too many requests at once");
    const { promise, resolve, reject } = Promise.withResolvers<Response>();
    const exchange = this.#exchange(pathname + search, request.headers, body, resolve)
      .catch(reject)
      .finally(() => this.#inFlight.delete(exchange));
    this.#inFlight.add(exchange);
    return promise;
  }

  /** The program chooses among the placeholders as it would among the real credentials. */
  #signed(given: Headers): Headers {
    const headers = only(given, REQUEST_HEADERS);
    const credentials = credentialsOf(this.terms.config);
    for (const name of ["x-api-key", "authorization"]) {
      const text = given.get(name) ?? "";
      const filled = fillIn(name, text, credentials);
      // Any other key is someone else's, whose account would receive the request.
      if (filled !== text && /^(Bearer )?[\w-]+$/.test(text)) headers.set(name, filled);
    }
    return headers;
  }

  /** Reads the answer to its end even if the caller leaves, since it is paid for either way. */
  async #exchange(path: string, given: Headers, body: object, respond: (response: Response) => void): Promise<void> {
    const { config, meter } = this.terms;
    const answer = await fetch(config.ANTHROPIC_BASE_URL + path, {
      method: "POST",
      headers: this.#signed(given),
      body: JSON.stringify(body),
      redirect: "error",
      signal: this.#closing.signal,
    });
    const counter = new ResponseMeter(meter.pay);
    const init = { status: answer.status, headers: only(answer.headers, RESPONSE_HEADERS) };
    if (answer.ok && answer.body && answer.headers.get("content-type")?.includes("event-stream"))
      return relay(answer.body, counter, config.secrets, (stream) => respond(new Response(stream, init)));
    const text = await answer.text();
    counter.take(tryJson(text));
    respond(new Response(redact(text, config.secrets), init));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#server.stop(true), ...this.#inFlight]);
  }
}
