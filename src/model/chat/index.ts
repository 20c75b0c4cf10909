// Chat Completions: OpenRouter, and every server that calls itself OpenAI-compatible.
import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import type { Endpoint } from "../endpoint.ts";
import { requestEncoder } from "../history.ts";
import { openAiTransport } from "../openai-sdk.ts";
import type { Protocol, WireRequest } from "../protocol.ts";
import { ChatAssembly } from "./assembly.ts";
import { itemsOf } from "./messages.ts";
import { hasQuirk, quirksIn } from "./quirks.ts";

type Params = ChatCompletionCreateParamsStreaming;

const CACHE_MARK = { type: "ephemeral" };

function openRouterFields({ model, sessionId, user }: WireRequest): object {
  return {
    // Compression drops messages from the middle, which can part a tool call from its result.
    plugins: [{ id: "context-compression", enabled: false }],
    session_id: sessionId,
    user,
    // Anthropic caches only when asked. This mark follows the end of the conversation.
    cache_control: model.includes("anthropic/") ? CACHE_MARK : undefined,
  };
}

function effortFields({ isOpenRouter }: Endpoint, request: WireRequest): object | undefined {
  if (request.effort === undefined || hasQuirk(request, "no_effort")) return undefined;
  const least = hasQuirk(request, "always_thinks") ? "low" : "none";
  const effort = request.effort === "off" ? least : request.effort;
  if (effort === "none" && hasQuirk(request, "thinking_switch")) return { thinking: { type: "disabled" } };
  return isOpenRouter ? { reasoning: { effort } } : ({ reasoning_effort: effort } satisfies Partial<Params>);
}

function optionsOf(endpoint: Endpoint, request: WireRequest): Omit<Params, "messages"> {
  const { model, maxTokens } = request;
  return {
    model,
    stream: true,
    stream_options: hasQuirk(request, "no_stream_options") ? undefined : { include_usage: true },
    ...(hasQuirk(request, "max_completion_tokens") ? { max_completion_tokens: maxTokens } : { max_tokens: maxTokens }),
    ...effortFields(endpoint, request),
    ...(endpoint.isOpenRouter ? openRouterFields(request) : undefined),
  };
}

/** The tools, and the messages up to the end of the system prompt. */
function prefixOf({ isOpenRouter }: Endpoint, request: WireRequest): Pick<Params, "tools" | "messages"> {
  const { model, system } = request;
  // Left unsaid, OpenAI takes a tool as strict, and its model then fills in every optional field.
  const strict = hasQuirk(request, "no_strict") ? undefined : false;
  const tools = request.tools.map((tool) => ({ type: "function", function: { ...tool, strict } }) as const);
  // A mark of its own lets every session share the cached tools and system prompt.
  const marked = { type: "text", text: system, cache_control: CACHE_MARK } as const;
  const content = isOpenRouter && /(anthropic|qwen)\//.test(model) ? [marked] : system;
  return { tools: tools.length > 0 ? tools : undefined, messages: [{ role: "system", content }] };
}

export function chatProtocol(endpoint: Endpoint): Protocol {
  return {
    ...openAiTransport(endpoint, "/chat/completions"),
    encode: requestEncoder(endpoint.name, "chat", {
      optionsOf: (request) => optionsOf(endpoint, request),
      prefixOf: (request) => prefixOf(endpoint, request),
      itemsOf,
    }),
    assembly: () => new ChatAssembly(),
    quirksIn,
  };
}
