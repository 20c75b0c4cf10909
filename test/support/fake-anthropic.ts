// Anthropic's Messages, on loopback. Its answers are described in fake-protocol.ts; a part may also be `{ redacted }`.
import { fakeProtocol, partsIn, pieces, seal, unknownFields, written } from "./fake-protocol.ts";

const FIELDS = "model messages system tools stream max_tokens metadata cache_control thinking output_config";
const BLOCK_FIELDS = {
  user: { text: ["text"], image: ["source"], tool_result: ["tool_use_id", "content"] },
  assistant: {
    text: ["text"],
    tool_use: ["id", "name", "input"],
    thinking: ["thinking", "signature"],
    redacted_thinking: ["data"],
  },
};

const isThought = (block) => block?.type.endsWith("thinking");
const blocksOf = (message, type) => message?.content.filter((block) => block.type === type) ?? [];

function* blockFaults(block, role, model) {
  const { type } = block;
  yield* unknownFields(block, ["type", "cache_control", ...(BLOCK_FIELDS[role][type] ?? [])]);
  if (type === "text" && block.text.trim() === "") yield "text content blocks must contain non-whitespace text";
  if (type === "tool_use" && !/^[\w-]+$/.test(block.id)) yield "tool_use.id should match ^[a-zA-Z0-9_-]+$";
  if (type === "tool_use" && block.input?.constructor !== Object) yield "tool_use.input should be a dictionary";
  if (type === "image" && !/^image\/(jpeg|png|gif|webp)$/.test(block.source.media_type)) yield "no such media_type";
  if (type === "thinking" && block.signature !== seal(model, block.thinking)) yield "invalid signature in thinking";
  if (type === "redacted_thinking" && block.data !== seal(model, "redacted")) yield "invalid data in redacted_thinking";
}

function* messageFaults({ messages, model }) {
  const ids = messages.flatMap((message) => blocksOf(message, "tool_use").map(({ id }) => id));
  if (new Set(ids).size < ids.length) yield "tool_use ids must be unique";
  if (messages.at(-1)?.role !== "user") yield "the conversation must end with a user message";
  for (const [index, message] of messages.entries()) {
    const { role, content } = message;
    if (role !== (index % 2 === 0 ? "user" : "assistant")) yield "roles must alternate";
    if (content.length === 0) yield "all messages must have non-empty content";
    if (isThought(content.at(-1))) yield "the final block in an assistant message cannot be thinking";
    for (const block of content) yield* blockFaults(block, role, model);
    const asked = blocksOf(messages[index - 1], "tool_use").map(({ id }) => id);
    const answered = content.slice(0, blocksOf(message, "tool_result").length).map((block) => block.tool_use_id);
    if (!Bun.deepEquals(asked, answered)) yield "each tool_use needs its tool_result at the head of the next message";
  }
}

function* faultsOf(body, headers) {
  const { thinking, max_tokens, messages, system = [] } = body;
  yield* unknownFields(body, FIELDS.split(" "));
  if (!headers.has("anthropic-version")) yield "anthropic-version: header is required";
  if (!(max_tokens >= 1)) yield "max_tokens: field required";
  if (JSON.stringify(body).split('"cache_control":').length > 5) yield "at most 4 blocks may have cache_control";
  for (const block of system) yield* blockFaults(block, "user");
  for (const tool of body.tools ?? []) {
    yield* unknownFields(tool, ["name", "description", "input_schema", "cache_control"], "tools.");
    if (tool.input_schema?.type !== "object") yield "input_schema.type should be object";
  }
  if (thinking?.type === "enabled") {
    if (thinking.budget_tokens < 1024 || thinking.budget_tokens >= max_tokens) yield "budget_tokens is out of range";
    const asked = messages.findLastIndex((one) => one.role === "user" && blocksOf(one, "tool_result").length === 0);
    const opening = messages[asked + 1];
    if (opening && !isThought(opening.content[0])) yield "a final assistant turn must start with a thinking block";
  }
  yield* messageFaults(body);
}

let count = 0;

/** A block as it starts, and then its deltas. */
function blockOf(part, { model }) {
  const deltas = (type, field, text) => pieces(text).map((piece) => ({ type, [field]: piece }));
  if (part.redacted) return [{ type: "redacted_thinking", data: seal(model, "redacted") }];
  if (part.thought !== undefined)
    return [
      { type: "thinking", thinking: "", signature: "" },
      ...deltas("thinking_delta", "thinking", part.thought),
      { type: "signature_delta", signature: seal(model, part.thought) },
    ];
  if (!part.name) return [{ type: "text", text: "" }, ...deltas("text_delta", "text", part.text)];
  return [
    { type: "tool_use", id: part.id ?? `toolu_${++count}`, name: part.name, input: {} },
    ...deltas("input_json_delta", "partial_json", written(part.args)),
  ];
}

export function messageEvents(answer, request) {
  const parts = partsIn(answer);
  const { output_tokens, output_tokens_details, ...input } = answer.usage ?? { input_tokens: 100, output_tokens: 10 };
  const stop_reason = answer.finish ?? (parts.some((part) => part.name) ? "tool_use" : "end_turn");
  const message = { id: "msg_1", type: "message", role: "assistant", model: request.model, content: [] };
  return [
    { type: "message_start", message: { ...message, stop_reason: null, usage: { ...input, output_tokens: 1 } } },
    { type: "ping" },
    ...parts.flatMap((part, index) => {
      const [content_block, ...deltas] = blockOf(part, request);
      return [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    {
      type: "message_delta",
      delta: { stop_reason, stop_sequence: null },
      usage: { input_tokens: null, output_tokens, output_tokens_details },
    },
    { type: "message_stop" },
  ];
}

const errorOf = (error) => ({ type: "error", error, request_id: "req_1" });

export const fakeAnthropic = (host) =>
  fakeProtocol({ api: "messages", faultsOf, eventsOf: messageEvents, errorOf }, host);
