// Our messages as the input items of Responses.
import type { ResponseInputItem } from "openai/resources/responses/responses";
import * as v from "valibot";
import { lenient } from "../fields.ts";
import { dataUrl, detailsFor, fittingId, type Recipient } from "../history.ts";
import { type Part, partsOf } from "../layout.ts";
import type { Message, UserMessage } from "../provider.ts";

/** OpenAI's is encrypted, and an open model's is plain `content`. */
export const Thought = v.object({
  type: v.literal("reasoning"),
  id: v.optional(v.string(), ""),
  summary: v.nullish(v.array(v.object({ type: v.literal("summary_text"), text: v.string() })), []),
  content: lenient(v.array(v.object({ type: v.literal("reasoning_text"), text: v.string() }))),
  encrypted_content: v.nullish(v.string()),
});
export type Thought = v.InferOutput<typeof Thought>;

const CALL_ID = /^[\w-]{1,64}$/;

function fromUser({ text, images }: UserMessage): ResponseInputItem {
  if (!images) return { type: "message", role: "user", content: text };
  const parts = images.map((image) => ({ type: "input_image", detail: "auto", image_url: dataUrl(image) }) as const);
  return { type: "message", role: "user", content: [{ type: "input_text", text }, ...parts] };
}

function fromPart(part: Part<Thought>): ResponseInputItem {
  if (part.type === "thought") return part.thought;
  if (part.type === "call") {
    const { id, name, arguments: args } = part.call;
    return { type: "function_call", id: part.id, call_id: fittingId(id, CALL_ID), name, arguments: args };
  }
  const { id, text, phase } = part;
  const message = { type: "message", role: "assistant", phase } as const;
  if (id === undefined) return { ...message, content: text };
  return { ...message, id, status: "completed", content: [{ type: "output_text", text, annotations: [] }] };
}

export function itemsOf(messages: readonly Message[], recipient: Recipient): ResponseInputItem[] {
  return messages.flatMap((message) => {
    if (message.role === "user") return fromUser(message);
    if (message.role === "assistant") return partsOf(message, detailsFor(recipient, message), Thought).map(fromPart);
    return { type: "function_call_output", call_id: fittingId(message.callId, CALL_ID), output: message.text };
  });
}
