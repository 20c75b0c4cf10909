// One request to a secret's host: values go into its headers, and are blanked out of its answer.
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { Readable, Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import zlib from "node:zlib";
import { messageOf } from "../../base/errors.ts";
import { Blanker, type Credential, fillIn } from "./placeholders.ts";

export interface Upstream {
  /** The host that the sandbox asked the proxy for. No request goes to any other. */
  origin: URL;
  agent: http.Agent;
  credentials(): Promise<Credential[]>;
}

/** These concern one connection, and are not passed on. */
const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|http2-settings|expect|alt-svc)$/i;

/** A value cannot be seen in a compressed answer. None is asked for, but some servers send one anyway. */
const DECODERS = new Map<string, () => Transform>([
  ["gzip", zlib.createUnzip],
  ["deflate", zlib.createUnzip],
  ["br", zlib.createBrotliDecompress],
  ["zstd", zlib.createZstdDecompress],
]);

function refuse(response: ServerResponse, status: number, why: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "text/plain", connection: "close" }).end(`Athena: ${why}\n`);
}

function send(request: IncomingMessage, { origin, agent }: Upstream, credentials: Credential[]): http.ClientRequest {
  const filled = Object.entries(request.headers)
    .filter(([name]) => !HOP_HEADERS.test(name))
    .map(([name, text]) => [name, fillIn(name, String(text), credentials)]);
  const headers = { ...Object.fromEntries(filled), host: origin.host, "accept-encoding": "identity" };
  const client = origin.protocol === "https:" ? https : http;
  return client.request(origin, { method: request.method, path: request.url, headers, agent });
}

async function passBack(answer: IncomingMessage, response: ServerResponse, blanker: Blanker): Promise<void> {
  const { statusCode = 502, rawHeaders } = answer;
  const isEmpty = response.req.method === "HEAD" || [204, 304].includes(statusCode);
  const encoding = isEmpty ? "identity" : answer.headers["content-encoding"]?.toLowerCase() || "identity";
  const decoder = DECODERS.get(encoding)?.();
  if (!decoder && encoding !== "identity") throw new Error("its answer is in an encoding that cannot be checked");
  const stale = decoder ? /^(transfer-encoding|content-(encoding|length))$/i : /^transfer-encoding$/i;
  const texts = rawHeaders.map((text) => blanker.blank(Buffer.from(text, "latin1")).toString("latin1"));
  const isKept = (name = ""): boolean => !HOP_HEADERS.test(name) && !stale.test(name);
  response.writeHead(
    statusCode,
    texts.filter((_text, index) => isKept(texts[index - (index % 2)])),
  );
  response.flushHeaders();
  const blank = (body: Readable): AsyncGenerator<Buffer> => blanker.stream(body);
  await (decoder ? pipeline(answer, decoder, blank, response) : pipeline(answer, blank, response));
}

/** Never rejects. A redirect goes back to the client, whose next request has only the placeholder again. */
export async function relay(request: IncomingMessage, response: ServerResponse, upstream: Upstream): Promise<void> {
  const { origin } = upstream;
  if (URL.parse(`${origin.protocol}//${request.headers.host}`)?.href !== origin.href || !request.url?.startsWith("/"))
    return refuse(response, 421, `this connection is for ${origin.host} alone.`);
  if (/websocket/i.test(request.headers.upgrade ?? ""))
    return refuse(response, 501, "a WebSocket cannot be opened to a host while its secret is in use.");
  if (request.method === "TRACE") return refuse(response, 405, "TRACE would send a secret back.");
  let blanker = new Blanker([]);
  try {
    const credentials = await upstream.credentials();
    blanker = new Blanker(credentials.map(({ value }) => value));
    const outgoing = send(request, upstream, credentials);
    response.once("close", () => response.writableFinished || outgoing.destroy());
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject);
      outgoing.on("close", () => reject(new Error("it closed the connection")));
      request.pipe(outgoing);
    });
    await passBack(answer, response, blanker);
  } catch (error) {
    refuse(response, 502, `${origin.host}: ${blanker.blank(Buffer.from(messageOf(error))).toString()}`);
  }
}
