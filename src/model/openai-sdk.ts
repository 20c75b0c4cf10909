// The `openai` client, for the two protocols that it speaks.
import { APIError, OpenAI } from "openai";
import type { Endpoint } from "./endpoint.ts";
import { type Protocol, UNHURRIED } from "./protocol.ts";

const JSON_BODY = { "content-type": "application/json" };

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

export function openAiTransport({ baseUrl, key }: Endpoint, path: string): Pick<Protocol, "post" | "get"> {
  const client = new Client({ baseURL: baseUrl, apiKey: key ?? "none", ...UNHURRIED });
  return {
    post: (body, signal) => client.post(path, { body, headers: JSON_BODY, signal }).asResponse(),
    get: (resource, signal) => client.get(resource, { signal }),
  };
}
