// A provider's HTTP API, through the `openai` client. A status other than success is thrown as its `APIError`.
import { APIError, OpenAI } from "openai";
import { messageOf } from "../base/errors.ts";
import { isRecord, tryJson } from "../base/parse.ts";
import type { Endpoint } from "./endpoint.ts";

export interface Api {
  get(path: string, signal: AbortSignal): Promise<unknown>;
  /** Posts a chat completion's JSON, and gives the response unread. Only the signal ends the wait. */
  complete(body: Blob, signal: AbortSignal): Promise<Response>;
}

async function errorOf(response: Response): Promise<APIError> {
  const text = await response.text().catch(messageOf);
  const body = tryJson(text);
  const error = isRecord(body) ? (body.error ?? body) : undefined;
  return APIError.generate(response.status, { error }, text, response.headers);
}

export async function connect({ baseUrl, key }: Endpoint): Promise<Api> {
  const client = new OpenAI({ baseURL: baseUrl, apiKey: key ?? "none", maxRetries: 0 });
  // Completions differ only in their bodies, and building the rest each time would cost more than sending it.
  const { url, req } = await client.buildRequest({ method: "post", path: "/chat/completions", body: {} });
  return {
    get: (path, signal) => client.get(path, { signal }),
    async complete(body, signal) {
      // Bun's own five-minute limit would undercut ATHENA_MODEL_IDLE_SECS.
      const response = await fetch(url, { method: "POST", headers: req.headers, body, signal, timeout: false });
      if (!response.ok) throw await errorOf(response);
      return response;
    },
  };
}
