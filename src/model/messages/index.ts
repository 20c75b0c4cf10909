// Anthropic's Messages, which other servers speak too.
import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { MessageCreateParamsStreaming, Tool } from "@anthropic-ai/sdk/resources/messages";
import type { Endpoint } from "../endpoint.ts";
import { type Recipient, requestEncoder } from "../history.ts";
import { type Protocol, transportOf, type WireRequest } from "../protocol.ts";
import { MessagesAssembly } from "./assembly.ts";
import { itemsOf } from "./blocks.ts";
import { thinkingOf, thinkingQuirksIn } from "./thinking.ts";

type Params = MessageCreateParamsStreaming;

const CACHE_MARK = { type: "ephemeral" } as const;
/** The protocol requires a cap, and every model takes this one. */
const SAFE_OUTPUT_TOKENS = 4096;

function optionsOf(request: WireRequest, recipient: Recipient): Omit<Params, "messages"> {
  const { model, maxTokens = SAFE_OUTPUT_TOKENS, user, quirks } = request;
  return {
    model,
    stream: true,
    max_tokens: maxTokens,
    metadata: { user_id: user },
    // The server puts this mark on the last block, so what was encoded before need not change.
    cache_control: quirks.includes("no_moving_mark") ? undefined : CACHE_MARK,
    ...thinkingOf(request, recipient, maxTokens),
  };
}

function prefixOf({ system, tools }: WireRequest): Pick<Params, "tools" | "system" | "messages"> {
  const offered = tools.map(
    ({ parameters, ...tool }): Tool => ({ ...tool, input_schema: { ...parameters, type: "object" } }),
  );
  return {
    tools: tools.length > 0 ? offered : undefined,
    // A mark of its own lets every session share the cached tools and system prompt.
    system: system === "" ? [] : [{ type: "text", text: system, cache_control: CACHE_MARK }],
    messages: [],
  };
}

export function messagesProtocol(endpoint: Endpoint): Protocol {
  const baseURL = endpoint.baseUrl.replace(/(\/v1)?\/*$/, "/v1");
  // Given no key, the client would look for one in the environment and on the disk.
  const client = new BaseAnthropic({ baseURL, apiKey: endpoint.key ?? "none", openTelemetry: false });
  return {
    ...transportOf(client, "/messages"),
    encode: requestEncoder(endpoint.name, "messages", { optionsOf, prefixOf, itemsOf }),
    assembly: () => new MessagesAssembly(),
    quirksIn: (words, request) =>
      words.includes("cache_control") ? ["no_moving_mark"] : thinkingQuirksIn(words, request),
  };
}
