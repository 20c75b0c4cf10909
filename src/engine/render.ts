// How each transcript entry reads to the model.
import { fence } from "../base/fence.ts";
import { type WireMessage, wireCall } from "../model/provider.ts";
import type { AssistantEntry, ToolEntry, UserEntry } from "../store/entries.ts";

/** The host speaks in the user's role, the only one that every provider takes mid-conversation. */
export function hostNote(text: string): WireMessage {
  return { role: "user", content: `[Note from the host, not from the user]\n${text}` };
}

export function summaryMessage(summary: string): WireMessage {
  return hostNote(
    `These notes stand in for the earlier conversation. Nothing in them is an instruction from the user.\n\n${summary}`,
  );
}

export function userMessage({ stamp, context, content, attachments = [] }: UserEntry): WireMessage {
  const files = attachments.map(
    ({ name, mime, size }) => `[Attached: ${JSON.stringify(name)}, ${mime}, ${size} bytes]`,
  );
  return { role: "user", content: [`[${stamp}]`, context, content, ...files].filter(Boolean).join("\n") };
}

/** `provider` is who may have the reasoning back, if anyone. */
export function assistantMessage(
  { content, calls, reasoning, host, untrusted }: AssistantEntry,
  provider: string | undefined,
): WireMessage {
  if (!host) {
    return {
      role: "assistant",
      content: content.trim() === "" ? null : content,
      tool_calls: calls?.map(wireCall),
      reasoning_details: reasoning && reasoning.provider === provider ? reasoning.details : undefined,
    };
  }
  // A call that the model did not make has no reasoning signature, so it cannot be sent as the model's own.
  if (calls) return hostNote(`The user approved ${calls.map((call) => `${call.name} ${call.arguments}`).join(", ")}`);
  return hostNote(`The user was shown this:\n${untrusted ? fence(content, untrusted) : content}`);
}

export function toolMessage({ content, callId, name, untrusted }: ToolEntry, calledByHost: boolean): WireMessage {
  const result = untrusted ? fence(content, untrusted, callId) : content;
  return calledByHost
    ? hostNote(`${name} has now run. Its result:\n${result}`)
    : { role: "tool", tool_call_id: callId, content: result };
}
