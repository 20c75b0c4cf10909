import type { Endpoint } from "./endpoint.ts";
import type { Protocol } from "./protocol.ts";
import type { Api } from "./vendors.ts";

/** Each is loaded on first use, with its SDK. */
export const PROTOCOLS: Record<Api, (endpoint: Endpoint) => Promise<Protocol>> = {
  chat: async (endpoint) => (await import("./chat/index.ts")).chatProtocol(endpoint),
  responses: () => Promise.reject(new Error("this build does not speak Responses")),
  messages: () => Promise.reject(new Error("this build does not speak Messages")),
};
