import type { Endpoint } from "./endpoint.ts";
import type { ModelRequest } from "./provider.ts";

const CACHE_MARK = { type: "ephemeral" };

function openRouterFields({ model, sessionId, user }: ModelRequest, maxTokens: number | undefined): object {
  return {
    max_completion_tokens: maxTokens,
    // Compression drops messages from the middle, which can part a tool call from its result.
    plugins: [{ id: "context-compression", enabled: false }],
    session_id: sessionId,
    user,
    // Anthropic caches only when asked. This mark follows the end of the conversation.
    cache_control: model.includes("anthropic/") ? CACHE_MARK : undefined,
  };
}

/** OpenAI refuses unknown fields and `max_tokens`; Ollama knows only `max_tokens`. */
function plainFields(endpoint: Endpoint, maxTokens: number | undefined): object {
  return endpoint.name === "api.openai.com" ? { max_completion_tokens: maxTokens } : { max_tokens: maxTokens };
}

/** Nearly every request has the tools and system prompt of the one before. */
let last: { parts: unknown[]; bytes: Uint8Array } | undefined;

/** The tools, and the messages up to the end of the system prompt. */
function prefix(endpoint: Endpoint, { model, system, tools }: ModelRequest): Uint8Array {
  // A mark of its own lets every session share the cached tools and system prompt.
  const marked = endpoint.isOpenRouter && /(anthropic|qwen)\//.test(model);
  const parts = [marked, system, ...tools];
  if (last && Bun.deepEquals(last.parts, parts)) return last.bytes;
  const content = marked ? [{ type: "text", text: system, cache_control: CACHE_MARK }] : system;
  const offered = tools.length > 0 ? `,"tools":[${tools.join(",")}]` : "";
  last = { parts, bytes: Buffer.from(`${offered},"messages":[${JSON.stringify({ role: "system", content })}`) };
  return last.bytes;
}

/** The request's body. Its prefix and history, which are most of it, are copied and not serialised again. */
export function requestBody(endpoint: Endpoint, request: ModelRequest, maxTokens: number | undefined): Blob {
  const fields = endpoint.isOpenRouter ? openRouterFields(request, maxTokens) : plainFields(endpoint, maxTokens);
  const options = JSON.stringify({
    model: request.model,
    stream: true,
    stream_options: { include_usage: true },
    ...fields,
  });
  return new Blob([options.slice(0, -1), prefix(endpoint, request), ...request.history, "]}"]);
}
