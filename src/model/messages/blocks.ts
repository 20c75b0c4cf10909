// Our messages as those of Anthropic's Messages.
import type { ContentBlockParam, MessageParam, ToolResultBlockParam } from "@anthropic-ai/sdk/resources/messages";
import * as v from "valibot";
import { detailsFor, fittingId, type Recipient } from "../history.ts";
import { type Part, partsOf } from "../layout.ts";
import type { Image, Message } from "../provider.ts";

export const Thought = v.variant("type", [
  v.object({ type: v.literal("thinking"), thinking: v.nullish(v.string(), ""), signature: v.nullish(v.string(), "") }),
  v.object({ type: v.literal("redacted_thinking"), data: v.string() }),
]);
export type Thought = v.InferOutput<typeof Thought>;

const CALL_ID = /^[\w-]+$/;
const MediaType = v.picklist(["image/jpeg", "image/png", "image/gif", "image/webp"]);

function fromImage({ mime, bytes }: Image): ContentBlockParam {
  if (!v.is(MediaType, mime)) return { type: "text", text: `[You cannot be shown an image of type ${mime}.]` };
  return { type: "image", source: { type: "base64", media_type: mime, data: bytes.toBase64() } };
}

/** Arguments go as an object here, so half of a surrogate pair that the model escaped would spoil the request. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function fromPart(part: Part<Thought>): ContentBlockParam {
  if (part.type === "thought") return part.thought;
  if (part.type === "text") return { type: "text", text: part.text };
  const { id, name, arguments: args } = part.call;
  return { type: "tool_use", id: fittingId(id, CALL_ID), name, input: JSON.parse(args, wellFormed) };
}

/** The results of one reply's calls share one message. */
export function itemsOf(messages: readonly Message[], recipient: Recipient): MessageParam[] {
  const params: MessageParam[] = [];
  let results: ToolResultBlockParam[] = [];
  for (const message of messages) {
    if (message.role === "tool") {
      if (results.length === 0) params.push({ role: "user", content: results });
      results.push({ type: "tool_result", tool_use_id: fittingId(message.callId, CALL_ID), content: message.text });
      continue;
    }
    results = [];
    const content: ContentBlockParam[] =
      message.role === "user"
        ? [{ type: "text", text: message.text }, ...(message.images ?? []).map(fromImage)]
        : partsOf(message, detailsFor(recipient, message), Thought).map(fromPart);
    params.push({ role: message.role, content });
  }
  return params;
}
