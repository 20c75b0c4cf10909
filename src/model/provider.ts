// What the rest of Athena knows of a model. No wire format appears outside this folder.
import type { Usage } from "../base/usage.ts";
import type { Effort, Reasoning, ToolCall } from "../store/entries.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of an object. */
  parameters: Record<string, unknown>;
}

export interface Image {
  mime: string;
  bytes: Uint8Array;
}

export interface UserMessage {
  role: "user";
  text: string;
  images?: readonly Image[];
}

export interface AssistantMessage {
  role: "assistant";
  /** May be empty beside calls. */
  text: string;
  calls?: readonly ToolCall[];
  reasoning?: Reasoning;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  text: string;
}

/** Never changed once made: a message that is sent again as the same object is not encoded again. */
export type Message = Readonly<UserMessage | AssistantMessage | ToolMessage>;

export interface CallOptions {
  model: string;
  system: string;
  /** Keeps a conversation on the upstream that has it cached. */
  sessionId: string;
  /** A pseudonym, so that one user's policy block does not hit the whole account. */
  user: string;
  /** The room that the answer itself needs. Room for thinking is added to it. */
  answerTokens?: number;
  /** The model's own default unless given. */
  effort?: Effort;
  signal: AbortSignal;
  /** Some of the reply arrived: text, reasoning or a tool call. */
  onData?: () => void;
  onText?: (text: string) => void;
}

export interface Reply {
  text: string;
  calls: ToolCall[];
  reasoning: Reasoning | undefined;
  /** `stop`, `tool_calls`, `length`, or a server's own word. */
  finishReason: string;
  usage: Usage;
  /** The response's own account of itself: its id, the model and upstream that answered, and their usage fields. */
  raw: { id?: string; model?: string; provider?: string; usage?: unknown };
}

export interface ListedModel {
  id: string;
  window: number | undefined;
}

export interface Provider {
  /** `openrouter`, or the host of another server. */
  readonly name: string;
  /** One try. It gives a whole reply or throws: a `ModelError`, unless it was stopped before it began. Each call in `messages` must be followed by its result. */
  call(messages: readonly Message[], tools: readonly ToolSpec[], options: CallOptions): Promise<Reply>;
  /** The model's context window in tokens. May ask the provider, once. */
  window(model: string): Promise<number>;
  /** Throws a `ModelError` if the provider refuses the key or has no such model. Runs no model. */
  check(model: string): Promise<void>;
  /** Throws a `ModelError` if the provider does not list them. */
  models(): Promise<ListedModel[]>;
}
