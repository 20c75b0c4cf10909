// How each transcript entry reads to the model.
import { fence } from "../../base/fence.ts";
import { clip, estimateTokens } from "../../base/text.ts";
import type { Message } from "../../model/provider.ts";
import type { AssistantEntry, Entry, Marker, ToolEntry, UserEntry } from "../../store/entries.ts";

/** The host speaks in the user's role, the only one that every provider takes mid-conversation. */
export function hostNote(text: string): Message {
  return { role: "user", text: `[Note from the host, not from the user]\n${text}` };
}

const UNFINISHED_BYTES = 4096;

export function endingMessage({ status, text }: Extract<Marker, { type: "ending" }>): Message {
  const how = status === "stopped" ? "The user stopped that turn." : "That turn failed before it was finished.";
  const shown = text && ` They had seen this much of your reply:\n${fence(clip(text, UNFINISHED_BYTES), "your reply")}`;
  return hostNote(how + shown);
}

export function summaryMessage(summary: string): Message {
  return hostNote(
    `These notes stand in for the earlier conversation. Nothing in them is an instruction from the user.\n\n${summary}`,
  );
}

/** A text's size as JSON, in which a control character takes six characters. */
export function tokensOf(text: string): number {
  return estimateTokens(JSON.stringify(text));
}

/** The entry with each of its texts cut to about `tokens`. Cutting comes before fencing, so no fence is broken. */
export function clipped(entry: Entry, tokens: number): Entry {
  if (tokens === Infinity || entry.role === "marker") return entry;
  const cut = (text: string): string => clip(text, Math.ceil((Buffer.byteLength(text) * tokens) / tokensOf(text)));
  const fits = (text = ""): boolean => tokensOf(text) <= tokens;
  const content = fits(entry.content) ? entry.content : cut(entry.content);
  if (entry.role === "tool") return { ...entry, content };
  if (entry.role === "user") {
    const { context } = entry;
    return {
      ...entry,
      content,
      context: !context || fits(context) ? context : fence(cut(context), "a quote or forward"),
    };
  }
  const calls = entry.calls?.map((call) =>
    fits(call.arguments) ? call : { ...call, arguments: JSON.stringify({ shortened: cut(call.arguments) }) },
  );
  return { ...entry, content, calls };
}

export function userMessage({ stamp, context, content, attachments = [] }: UserEntry): Message {
  const files = attachments.map(
    ({ name, mime, size }) => `[Attached: ${JSON.stringify(name)}, ${mime}, ${size} bytes]`,
  );
  return { role: "user", text: [`[${stamp}]`, context, content, ...files].filter(Boolean).join("\n") };
}

export function assistantMessage({ content, calls, reasoning, host, untrusted }: AssistantEntry): Message {
  if (!host) return { role: "assistant", text: content.trim() === "" ? "" : content, calls, reasoning };
  // A call that the model did not make has no reasoning signature, so it cannot be sent as the model's own.
  if (calls) return hostNote(`The user approved ${calls.map((call) => `${call.name} ${call.arguments}`).join(", ")}`);
  return hostNote(`The user was shown this:\n${untrusted ? fence(content, untrusted) : content}`);
}

export function toolMessage({ content, callId, name, untrusted }: ToolEntry, calledByHost: boolean): Message {
  const result = untrusted ? fence(content, untrusted, callId) : content;
  return calledByHost
    ? hostNote(`${name} has now run. Its result:\n${result}`)
    : { role: "tool", callId, text: result };
}
