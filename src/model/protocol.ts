// What a wire protocol gives the client, which does the waiting, the pricing and the learning for all of them.
import type { Assembly } from "./assembly.ts";
import { refusalIn } from "./errors.ts";
import type { CallOptions, Message, ToolSpec } from "./provider.ts";
import { wholeText } from "./stream.ts";

export interface WireRequest extends Pick<CallOptions, "model" | "system" | "sessionId" | "user" | "effort"> {
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** The cap on the output, thinking included. */
  maxTokens: number | undefined;
  /** How this server has been found to differ from the usual, in the protocol's own names: see `quirksIn`. */
  quirks: readonly string[];
}

export interface Protocol {
  /** The request's JSON. */
  encode(request: WireRequest): Blob;
  /** Gives the response unread. A status other than success is thrown as a `ModelError`. */
  post(body: Blob, signal: AbortSignal): Promise<Response>;
  /** A JSON resource under the API's address, such as `/models`. It throws as `post` does. */
  get(path: string, signal: AbortSignal): Promise<unknown>;
  /** Reads the response to one request, which had this cap. */
  assembly(maxTokens?: number): Assembly;
  /** The quirks that would explain these words of a 400 or a 422, likeliest first. The request is tried with the first new one. */
  quirksIn(words: string, request: WireRequest): string[];
}

/** What the clients of both SDKs can do. */
interface SdkClient {
  buildRequest(options: { method: "get" | "post"; path: string; body?: object }): Promise<{
    url: string;
    req: { method?: string; headers: Headers };
  }>;
}

export type Transport = Pick<Protocol, "post" | "get">;

/** The SDK gives each request its address and headers. Sending it here spares the SDK's retries, timers and logging. */
export function transportOf(client: SdkClient, path: string): Transport {
  // Posts differ only in their bodies, and building the rest each time would cost more than sending it.
  const posting = client.buildRequest({ method: "post", path, body: {} });
  const send = async (built: typeof posting, signal: AbortSignal, body?: Blob): Promise<Response> => {
    const { url, req } = await built;
    // Bun's own five-minute limit would undercut ATHENA_MODEL_IDLE_SECS.
    const response = await fetch(url, { method: req.method, headers: req.headers, body, signal, timeout: false });
    if (!response.ok) throw await refusalIn(response);
    return response;
  };
  return {
    post: (body, signal) => send(posting, signal, body),
    get: async (resource, signal) =>
      JSON.parse(await wholeText(await send(client.buildRequest({ method: "get", path: resource }), signal))),
  };
}
