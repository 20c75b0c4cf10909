import type { Usage } from "../base/usage.ts";
import type { ToolCall } from "../store/entries.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of an object. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  model: string;
  system: string;
  /** Each tool's JSON, in the chat-completions shape. */
  tools: readonly string[];
  /** The messages after the system one, already serialised: see `encodeMessage`. */
  history: readonly Uint8Array[];
  /** Keeps a conversation on the upstream that has it cached. */
  sessionId: string;
  /** A pseudonym, so that one user's policy block does not hit the whole account. */
  user: string;
  maxTokens?: number;
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  reasoning: Record<string, unknown>[];
  finishReason: string;
  usage: Usage;
  /** The response's own account of itself: its id, the model and upstream that answered, and their usage fields. */
  raw: { id?: string; model?: string; provider?: string; usage?: unknown };
}

export interface CallOptions {
  signal: AbortSignal;
  /** Some of the reply arrived: text, reasoning or a tool call. */
  onData?: () => void;
  onText?: (text: string) => void;
}

export interface Provider {
  /** `openrouter`, or the host of another server. */
  readonly name: string;
  /** One try. It gives a whole reply or throws a `ModelError`. */
  call(request: ModelRequest, options: CallOptions): Promise<Reply>;
  /** The model's context window in tokens. May ask the provider, once. */
  window(model: string): Promise<number>;
  /** Throws a `ModelError` if the provider refuses the key or has no such model. Runs no model. */
  check(model: string): Promise<void>;
}

export type ContentPart = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } };

export type WireMessage =
  | { role: "user"; content: string | ContentPart[] }
  | { role: "tool"; tool_call_id: string; content: string }
  | { role: "assistant"; content: string | null; tool_calls?: WireCall[]; reasoning_details?: unknown[] };

export interface WireCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export function wireCall({ id, name, arguments: args }: ToolCall): WireCall {
  return { id, type: "function", function: { name, arguments: args } };
}

/** A message as a piece of `ModelRequest.history`: a comma, then its JSON. Pieces join without being parsed again. */
export function encodeMessage(message: WireMessage): Buffer {
  return Buffer.from(`,${JSON.stringify(message)}`);
}
