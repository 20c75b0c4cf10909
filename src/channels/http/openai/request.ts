// A chat-completions request and its answer. Sampling settings and the client's own tools are ignored, since the agent has its own;
// what a caller would rely on and not get is refused.
import * as v from "valibot";
import { TurnAnswer } from "../shapes.ts";

const MAX_MESSAGES = 2000;

export const AGENT_MODEL = "athena";
/** It has no tools or memory, for a client's chores such as naming a chat. Any other name means the agent. */
export const PLAIN_MODEL = "athena-plain";

const Part = v.variant("type", [
  v.object({ type: v.literal("text"), text: v.string() }),
  v.object({ type: v.literal("refusal"), refusal: v.string() }),
  v.object({ type: v.literal("image_url"), image_url: v.object({ url: v.string() }) }),
  v.object({ type: v.literal("file"), file: v.object({ filename: v.optional(v.string()), file_data: v.string() }) }),
]);

const Message = v.object({
  role: v.picklist(["system", "developer", "user", "assistant", "tool", "function"]),
  content: v.nullish(v.union([v.string(), v.array(Part)], "must be text, or parts of type text, image_url or file")),
});
export type Message = v.InferOutput<typeof Message>;

const OWN_TOOLS = "Athena calls only its own tools, so a call of yours cannot be required";

export const CompletionRequest = v.object({
  model: v.optional(v.string()),
  messages: v.pipe(v.array(Message), v.maxLength(MAX_MESSAGES, `must be at most ${MAX_MESSAGES} messages`)),
  stream: v.nullish(v.boolean()),
  stream_options: v.nullish(v.object({ include_usage: v.nullish(v.boolean(), false) })),
  n: v.nullish(v.literal(1, "Athena gives one answer")),
  tool_choice: v.nullish(v.picklist(["auto", "none"], OWN_TOOLS)),
  function_call: v.nullish(v.picklist(["auto", "none"], OWN_TOOLS)),
  response_format: v.nullish(
    v.object({ type: v.literal("text", "Athena cannot promise a format; ask for it in words") }),
  ),
});
export type CompletionRequest = v.InferOutput<typeof CompletionRequest>;

const Choice = v.object({
  index: v.number(),
  message: v.object({ role: v.literal("assistant"), content: v.string(), refusal: v.null() }),
  logprobs: v.null(),
  finish_reason: v.picklist(["stop", "length"]),
});

export const Completion = v.object({
  id: v.string(),
  created: v.number(),
  model: v.string(),
  object: v.literal("chat.completion"),
  choices: v.array(Choice),
  usage: v.object({
    ...v.entriesFromList(["prompt_tokens", "completion_tokens", "total_tokens"], v.number()),
    prompt_tokens_details: v.object({ cached_tokens: v.number() }),
    completion_tokens_details: v.object({ reasoning_tokens: v.number() }),
  }),
  athena: v.omit(TurnAnswer, ["reply"]),
});
export type Completion = v.InferOutput<typeof Completion>;
