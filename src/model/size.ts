// Our estimate of what a provider will count.
import { estimateTokens } from "../base/text.ts";
import type { Message, ToolSpec } from "./provider.ts";

/** An image counts as this many, whatever its size in bytes. */
export const IMAGE_TOKENS = 1500;
/** What a protocol wraps around a tool's definition. */
const TOOL_FRAME_TOKENS = 12;

export function messageTokens(message: Message): number {
  if (message.role !== "user" || !message.images) return estimateTokens(JSON.stringify(message));
  return estimateTokens(message.text) + message.images.length * IMAGE_TOKENS;
}

export function toolTokens(tools: readonly ToolSpec[]): number {
  return estimateTokens(JSON.stringify(tools)) + tools.length * TOOL_FRAME_TOKENS;
}

export function requestTokens(request: {
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
}): number {
  const fixed = estimateTokens(request.system) + toolTokens(request.tools);
  return request.messages.reduce((total, message) => total + messageTokens(message), fixed);
}
