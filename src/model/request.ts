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

/** The request's body. The history, which is most of it, is copied and not serialised again. */
export function requestBody(endpoint: Endpoint, request: ModelRequest, maxTokens: number | undefined): Blob {
  const { model, system, tools, history } = request;
  const fields = endpoint.isOpenRouter ? openRouterFields(request, maxTokens) : plainFields(endpoint, maxTokens);
  const options = JSON.stringify({ model, stream: true, stream_options: { include_usage: true }, ...fields });
  // A mark of its own lets every session share the cached tools and system prompt.
  const marked = endpoint.isOpenRouter && /(anthropic|qwen)\//.test(model);
  const content = marked ? [{ type: "text", text: system, cache_control: CACHE_MARK }] : system;
  const offered = tools.length > 0 ? `,"tools":[${tools.join(",")}]` : "";
  const opening = `${options.slice(0, -1)}${offered},"messages":[${JSON.stringify({ role: "system", content })}`;
  return new Blob([opening, ...history, "]}"]);
}
