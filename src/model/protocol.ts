// What a wire protocol gives the client, which does the waiting, the pricing and the learning for all of them.
import type { Assembly } from "./assembly.ts";
import type { CallOptions, Message, ToolSpec } from "./provider.ts";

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
  /** Gives the response unread. A status other than success is thrown as the SDK's error, whose `error` is the whole body. */
  post(body: Blob, signal: AbortSignal): Promise<Response>;
  /** A JSON resource under the API's address, such as `/models`. It throws as `post` does. */
  get(path: string, signal: AbortSignal): Promise<unknown>;
  /** Reads the response to one request, which had this cap. */
  assembly(maxTokens?: number): Assembly;
  /** The quirks that would explain these words of a 400 or a 422, likeliest first. The request is tried with the first new one. */
  quirksIn(words: string, request: WireRequest): string[];
}

/** For an SDK's client. Athena has its own retries and its own limit on silence, which these must not undercut. */
export const UNHURRIED = { maxRetries: 0, timeout: 2 ** 31 - 1, fetchOptions: { timeout: false } } as const;

/** What the clients of both SDKs can do. */
interface SdkClient {
  post(
    path: string,
    options: { body: Blob; headers: Record<string, string>; signal: AbortSignal },
  ): { asResponse(): Promise<Response> };
  get(path: string, options: { signal: AbortSignal }): Promise<unknown>;
}

export type Transport = Pick<Protocol, "post" | "get">;

export function transportOf(client: SdkClient, path: string): Transport {
  const headers = { "content-type": "application/json" };
  return {
    post: (body, signal) => client.post(path, { body, headers, signal }).asResponse(),
    get: (resource, signal) => client.get(resource, { signal }),
  };
}
