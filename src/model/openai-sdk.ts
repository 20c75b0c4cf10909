// The `openai` client, for the two protocols that it speaks.
import { OpenAI } from "openai";
import type { Endpoint } from "./endpoint.ts";
import { type Transport, transportOf } from "./protocol.ts";

export function openAiTransport({ baseUrl, key }: Endpoint, path: string): Transport {
  return transportOf(new OpenAI({ baseURL: baseUrl, apiKey: key ?? "none" }), path);
}
