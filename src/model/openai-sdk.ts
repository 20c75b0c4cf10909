// The `openai` client, for the two protocols that it speaks.
import { APIError, OpenAI } from "openai";
import type { Endpoint } from "./endpoint.ts";
import { type Transport, transportOf, UNHURRIED } from "./protocol.ts";

class Client extends OpenAI {
  /** The client keeps only a body's `error` field, and other servers give their reason elsewhere. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return APIError.generate(status, { error: body ?? text }, text, headers);
  }
}

export function openAiTransport({ baseUrl, key }: Endpoint, path: string): Transport {
  return transportOf(new Client({ baseURL: baseUrl, apiKey: key ?? "none", ...UNHURRIED }), path);
}
