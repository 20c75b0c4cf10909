// Prompts and replies in the shape that the GenAI conventions give them. They are recorded only if the operator asks.
import { clip } from "../../base/text.ts";
import type { Message, Reply } from "../../model/provider.ts";
import type { Tracer } from "../../telemetry/tracer.ts";

const MAX_PART_BYTES = 16 * 1024;
/** A long conversation is shown by its newest messages. The earlier ones are on earlier spans. */
const MAX_MESSAGES_BYTES = 64 * 1024;

export function shown({ scrub }: Tracer, text: string): string {
  return clip(scrub(text), MAX_PART_BYTES);
}

function partsOf(tracer: Tracer, message: Message): object[] {
  const text = (content: string): object => ({ type: "text", content: shown(tracer, content) });
  if (message.role === "tool")
    return [{ type: "tool_call_response", id: message.callId, response: shown(tracer, message.text) }];
  if (message.role === "user") return [text(message.text), ...(message.images ?? []).map(() => text("[image]"))];
  const calls = (message.calls ?? []).map(({ id, name, arguments: args }) => ({
    type: "tool_call",
    id,
    name,
    arguments: shown(tracer, args),
  }));
  return message.text ? [text(message.text), ...calls] : calls;
}

export function inputMessages(tracer: Tracer, messages: readonly Message[]): string {
  const kept: string[] = [];
  let room = MAX_MESSAGES_BYTES;
  for (const message of messages.toReversed()) {
    const json = JSON.stringify({ role: message.role, parts: partsOf(tracer, message) });
    room -= Buffer.byteLength(json);
    if (room < 0 && kept.length > 0) break;
    kept.unshift(json);
  }
  return `[${kept.join(",")}]`;
}

export function outputMessages(
  tracer: Tracer,
  { text, calls, finishReason }: Pick<Reply, "text" | "calls" | "finishReason">,
): string {
  const parts = partsOf(tracer, { role: "assistant", text, calls });
  return JSON.stringify([{ role: "assistant", parts, finish_reason: finishReason.replace("tool_calls", "tool_call") }]);
}
