// Chat Completions: OpenRouter, and every server that calls itself OpenAI-compatible.
import type {
  ChatCompletionCreateParamsStreaming,
  ChatCompletionFunctionTool,
  ChatCompletionSystemMessageParam,
} from "openai/resources/chat/completions";
import type { Endpoint } from "../endpoint.ts";
import { Histories, LastEncoded } from "../history.ts";
import { openAiTransport } from "../openai-sdk.ts";
import type { Protocol, WireRequest } from "../protocol.ts";
import { ChatAssembly } from "./assembly.ts";
import { chatMessage } from "./messages.ts";
import { hasQuirk, quirksIn } from "./quirks.ts";

type Options = Omit<ChatCompletionCreateParamsStreaming, "messages" | "tools">;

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
  return isOpenRouter ? { reasoning: { effort } } : ({ reasoning_effort: effort } satisfies Partial<Options>);
}

function optionsOf(endpoint: Endpoint, request: WireRequest): Options {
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
function prefixOf({ isOpenRouter }: Endpoint, request: WireRequest): string {
  const { model, system } = request;
  // Left unsaid, OpenAI takes a tool as strict, and its model then fills in every optional field.
  const strict = hasQuirk(request, "no_strict") ? undefined : false;
  const tools = request.tools.map(
    (tool): ChatCompletionFunctionTool => ({ type: "function", function: { ...tool, strict } }),
  );
  // A mark of its own lets every session share the cached tools and system prompt.
  const marked = { type: "text", text: system, cache_control: CACHE_MARK } as const;
  const first: ChatCompletionSystemMessageParam = {
    role: "system",
    content: isOpenRouter && /(anthropic|qwen)\//.test(model) ? [marked] : system,
  };
  return `${tools.length > 0 ? `,"tools":${JSON.stringify(tools)}` : ""},"messages":[${JSON.stringify(first)}`;
}

export function chatProtocol(endpoint: Endpoint): Protocol {
  const histories = new Histories();
  const prefix = new LastEncoded();
  return {
    ...openAiTransport(endpoint, "/chat/completions"),
    encode(request) {
      const { model, system, tools, messages, quirks } = request;
      const variant = `${model} ${quirks.join()}`;
      const recipient = { provider: endpoint.name, protocol: "chat", model };
      return new Blob([
        JSON.stringify(optionsOf(endpoint, request)).slice(0, -1),
        prefix.of([variant, system, ...tools], () => prefixOf(endpoint, request)),
        ...histories.encode(messages, variant, (some) => some.map((one) => chatMessage(one, request, recipient))),
        "]}",
      ]);
    },
    assembly: () => new ChatAssembly(),
    quirksIn,
  };
}
