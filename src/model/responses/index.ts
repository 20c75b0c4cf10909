// OpenAI's Responses. The server is asked to store nothing, so each request holds the whole conversation.
import type { FunctionTool, ResponseCreateParamsStreaming } from "openai/resources/responses/responses";
import type { Endpoint } from "../endpoint.ts";
import { requestEncoder } from "../history.ts";
import { openAiTransport } from "../openai-sdk.ts";
import type { Protocol, WireRequest } from "../protocol.ts";
import { ResponsesAssembly } from "./assembly.ts";
import { itemsOf } from "./items.ts";

type Params = ResponseCreateParamsStreaming;

/** OpenAI refuses a smaller cap. */
const LEAST_OUTPUT_TOKENS = 16;
const ABOUT_EFFORT = /reasoning[._ ]effort|(parameter|field|argument)\W+reasoning\b|support (reasoning|thinking)/i;

function quirksIn(words: string, { effort }: WireRequest): string[] {
  const quirks: string[] = [];
  if (/prompt_cache_key|safety_identifier/.test(words)) quirks.push("no_identifiers");
  if (/\binclude\b|encrypted content is not supported/i.test(words)) quirks.push("no_encrypted_reasoning");
  if (effort === "off" && ABOUT_EFFORT.test(words)) quirks.push("always_thinks");
  if (effort !== undefined && ABOUT_EFFORT.test(words)) quirks.push("no_effort");
  return quirks;
}

function reasoningOf({ effort, quirks }: WireRequest): Params["reasoning"] {
  if (effort === undefined || quirks.includes("no_effort")) return undefined;
  if (effort !== "off") return { effort };
  return { effort: quirks.includes("always_thinks") ? "low" : "none" };
}

function optionsOf(request: WireRequest): Params {
  const { model, maxTokens, sessionId, user, quirks } = request;
  return {
    model,
    stream: true,
    store: false,
    include: quirks.includes("no_encrypted_reasoning") ? undefined : ["reasoning.encrypted_content"],
    max_output_tokens: maxTokens && Math.max(maxTokens, LEAST_OUTPUT_TOKENS),
    reasoning: reasoningOf(request),
    ...(quirks.includes("no_identifiers") ? undefined : { prompt_cache_key: sessionId, safety_identifier: user }),
  };
}

function prefixOf({ system, tools }: WireRequest): Pick<Params, "tools" | "instructions" | "input"> {
  // Left unsaid, a tool is taken as strict, and the model then fills in every optional field.
  const functions = tools.map((tool): FunctionTool => ({ type: "function", ...tool, strict: false }));
  return { tools: tools.length > 0 ? functions : undefined, instructions: system, input: [] };
}

export function responsesProtocol(endpoint: Endpoint): Protocol {
  return {
    ...openAiTransport(endpoint, "/responses"),
    encode: requestEncoder(endpoint.name, "responses", { optionsOf, prefixOf, itemsOf }),
    assembly: (maxTokens) => new ResponsesAssembly(maxTokens),
    quirksIn,
  };
}
