// Reads a message's events, or a whole message.
import * as v from "valibot";
import { tryJson } from "../../base/parse.ts";
import type { Reasoning } from "../../store/entries.ts";
import { Assembly, type PartialCall } from "../assembly.ts";
import { ModelError, providerError } from "../errors.ts";
import { Cost, optionalText, otherThan, TokenCount } from "../fields.ts";
import { type Place, placeOfText } from "../layout.ts";
import { Thought } from "./blocks.ts";

const FINISH_REASONS = new Map([
  ["end_turn", "stop"],
  ["stop_sequence", "stop"],
  ["tool_use", "tool_calls"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["refusal", "content_filter"],
]);

/** The status that an error inside a stream would have had before it. Any other is a passing one. */
const STATUSES = new Map([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
]);

const text = v.nullish(v.string(), "");

const Text = v.object({ type: v.literal("text"), text });
const ToolUse = v.object({ type: v.literal("tool_use"), id: text, name: text, input: v.optional(v.unknown()) });
const Block = v.union([Text, ToolUse, Thought, otherThan("text", "tool_use")]);

const ReportedUsage = v.looseObject({
  input_tokens: TokenCount,
  output_tokens: TokenCount,
  cache_read_input_tokens: TokenCount,
  cache_creation_input_tokens: TokenCount,
  output_tokens_details: v.nullish(v.looseObject({ thinking_tokens: TokenCount })),
  cost: Cost,
});
type ReportedUsage = v.InferOutput<typeof ReportedUsage>;

const Snapshot = v.object({
  id: optionalText,
  model: optionalText,
  content: v.nullish(v.array(Block), []),
  stop_reason: optionalText,
  usage: v.nullish(ReportedUsage),
});

const Delta = v.object({ text, partial_json: text, thinking: text, signature: text, stop_reason: optionalText });

/** A whole message has the fields of a snapshot at its top. */
const Event = v.object({
  ...Snapshot.entries,
  type: v.string(),
  index: v.nullish(v.number(), 0),
  message: v.nullish(Snapshot),
  content_block: v.nullish(Block),
  delta: v.nullish(Delta),
});
const Failure = v.object({ error: v.nonNullish(v.unknown()) });
const Typed = v.object({ type: v.string() });

type OpenBlock = Thought | v.InferOutput<typeof Text> | { type: "call"; call: PartialCall };

export class MessagesAssembly extends Assembly {
  /** By their index, in the order in which they began. */
  readonly #blocks = new Map<number, OpenBlock>();
  readonly #input = { fresh: 0, read: 0, written: 0 };

  add(json: string): void {
    const data = tryJson(json);
    if (v.is(Failure, data))
      throw providerError(v.is(Typed, data.error) ? STATUSES.get(data.error.type) : undefined, data.error);
    const parsed = v.safeParse(Event, data);
    if (!parsed.success) throw new ModelError("passing", "the response is not in the Messages format");
    const { type, index, message, content_block: block, delta, usage } = parsed.output;
    this.begun = true;
    if (type === "message") this.#addSnapshot(parsed.output);
    else if (type === "message_start" && message) this.#addSnapshot(message);
    else if (type === "content_block_start" && block) this.#open(index, block);
    else if (type === "content_block_delta" && delta) this.#extend(index, delta);
    else if (type === "message_delta") this.#addProgress(delta?.stop_reason, usage);
    else if (type === "message_stop") this.ended = true;
  }

  #addSnapshot({ id, model, content, stop_reason: reason, usage }: v.InferOutput<typeof Snapshot>): void {
    this.raw.id = id;
    this.raw.model = model;
    for (const [index, block] of content.entries()) this.#open(index, block);
    this.#addProgress(reason, usage);
  }

  #open(index: number, block: v.InferOutput<typeof Block>): void {
    if (block.type === "other") return;
    if (block.type === "tool_use") {
      const written = JSON.stringify(block.input ?? {});
      const call = { id: block.id, name: block.name, arguments: written === "{}" ? "" : written };
      this.addCall(call);
      this.#blocks.set(index, { type: "call", call });
      return;
    }
    this.#blocks.set(index, block);
    if (block.type !== "text") return;
    this.breakText();
    this.addText(block.text);
  }

  #extend(index: number, delta: v.InferOutput<typeof Delta>): void {
    const block = this.#blocks.get(index);
    this.addText(delta.text);
    if (block?.type === "text") block.text += delta.text;
    else if (block?.type === "call") block.call.arguments += delta.partial_json;
    else if (block?.type === "thinking") {
      block.thinking += delta.thinking;
      block.signature ||= delta.signature;
    }
  }

  #addProgress(reason: string | undefined, usage: ReportedUsage | null | undefined): void {
    if (reason) this.finishReason = FINISH_REASONS.get(reason) ?? reason;
    if (!usage) return;
    // Each count is a total so far, and a later event may leave it out or give it as zero.
    const input = this.#input;
    input.fresh = usage.input_tokens || input.fresh;
    input.read = usage.cache_read_input_tokens || input.read;
    input.written = usage.cache_creation_input_tokens || input.written;
    this.raw.usage = Object.assign({}, this.raw.usage, usage);
    this.reported = {
      input_tokens: input.fresh + input.read + input.written || undefined,
      // Until the end this counts only the first few tokens, so a reply that breaks off is estimated.
      output_tokens: this.finishReason === undefined ? undefined : (usage.output_tokens ?? undefined),
      cached_input_tokens: input.read,
      cache_write_tokens: input.written,
      reasoning_tokens: usage.output_tokens_details?.thinking_tokens ?? 0,
      cost_usd: usage.cost ?? null,
    };
  }

  get details(): Reasoning["details"] {
    const blocks = [...this.#blocks.values()];
    if (blocks.every(({ type }) => type === "text" || type === "call")) return [];
    return blocks.flatMap((block): Array<Thought | Place> => {
      if (block.type === "call") return [{ type: "call" }];
      if (block.type !== "text") return [block];
      return block.text === "" ? [] : [placeOfText(block.text)];
    });
  }
}
