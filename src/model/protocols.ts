import type { Endpoint } from "./endpoint.ts";
import type { Protocol } from "./protocol.ts";
import type { Api } from "./vendors.ts";

/** Each is loaded on first use, with its SDK. */
export const PROTOCOLS: Record<Api, (endpoint: Endpoint) => Promise<Protocol>> = {
  chat: async (endpoint) => (await import("./chat/index.ts")).chatProtocol(endpoint),
  responses: async (endpoint) => (await import("./responses/index.ts")).responsesProtocol(endpoint),
  messages: async (endpoint) => (await import("./messages/index.ts")).messagesProtocol(endpoint),
};
