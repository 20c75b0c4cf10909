// Our messages as those of Chat Completions.
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionMessageFunctionToolCall,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import * as v from "valibot";
import { dataUrl, detailsFor, fittingId, type Recipient } from "../history.ts";
import type { WireRequest } from "../protocol.ts";
import type { AssistantMessage, Message, UserMessage } from "../provider.ts";
import { hasQuirk } from "./quirks.ts";

/** Stored after OpenRouter's `reasoning_details`: the fields that other servers want back on a reply and on each of its calls. */
export const Echo = v.object({
  type: v.literal("echo"),
  reasoning_content: v.optional(v.string()),
  extra_content: v.array(v.nullable(v.looseObject({}))),
});
export type Echo = v.InferOutput<typeof Echo>;

/** What Google documents for a call that its own model did not make. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

interface Reasoned extends ChatCompletionAssistantMessageParam {
  tool_calls?: Array<ChatCompletionMessageFunctionToolCall & { extra_content?: object }>;
  reasoning_details?: object[];
  reasoning_content?: string;
}

function idFor(request: WireRequest, id: string): string {
  return hasQuirk(request, "short_ids") ? fittingId(id, /^[a-z\d]{9}$/i) : id;
}

function fromUser({ text, images }: UserMessage): ChatCompletionMessageParam {
  if (!images) return { role: "user", content: text };
  const parts = images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }) as const);
  return { role: "user", content: [{ type: "text", text }, ...parts] };
}

function fromAssistant(message: AssistantMessage, request: WireRequest, recipient: Recipient): Reasoned {
  const { text, calls } = message;
  const own = detailsFor(recipient, message);
  const echo = own.find((detail) => v.is(Echo, detail));
  const details = own.filter((detail) => detail !== echo);
  const thinking = echo?.reasoning_content ?? (calls && hasQuirk(request, "reasoned_calls") ? "" : undefined);
  return {
    role: "assistant",
    content: text === "" ? null : text,
    tool_calls: calls?.map(({ id, name, arguments: args }, index) => ({
      id: idFor(request, id),
      type: "function",
      function: { name, arguments: args },
      extra_content:
        echo?.extra_content[index] ?? (index === 0 && hasQuirk(request, "signed_calls") ? UNSIGNED : undefined),
    })),
    reasoning_details: details.length > 0 ? details : undefined,
    reasoning_content: hasQuirk(request, "no_reasoning_content") ? undefined : thinking,
  };
}

export function itemsOf(
  messages: readonly Message[],
  to: Recipient,
  request: WireRequest,
): ChatCompletionMessageParam[] {
  return messages.map((message) => {
    if (message.role === "user") return fromUser(message);
    if (message.role === "assistant") return fromAssistant(message, request, to);
    return { role: "tool", tool_call_id: idFor(request, message.callId), content: message.text };
  });
}
