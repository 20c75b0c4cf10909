// Reads a response's events. Text is shown from its deltas, and all else is taken from the finished items.
import * as v from "valibot";
import { tryJson } from "../../base/parse.ts";
import { estimateTokens } from "../../base/text.ts";
import type { Reasoning } from "../../store/entries.ts";
import { Assembly } from "../assembly.ts";
import { ModelError, providerError } from "../errors.ts";
import { Cost, optionalText, otherThan, TokenCount } from "../fields.ts";
import { Phase, type Place, placeOfText } from "../layout.ts";
import { Thought } from "./items.ts";

const text = v.nullish(v.string(), "");

const Said = v.object({
  type: v.literal("message"),
  id: optionalText,
  phase: Phase,
  content: v.pipe(
    v.nullish(v.array(v.object({ text, refusal: text })), []),
    v.transform((parts) => parts.map((part) => part.text + part.refusal).join("")),
  ),
});
const Called = v.object({
  type: v.literal("function_call"),
  id: optionalText,
  call_id: text,
  name: text,
  arguments: text,
});
const Item = v.union([Said, Called, Thought, otherThan("message", "function_call")]);
type Item = v.InferOutput<typeof Item>;

const ReportedUsage = v.looseObject({
  input_tokens: TokenCount,
  output_tokens: TokenCount,
  input_tokens_details: v.nullish(v.looseObject({ cached_tokens: TokenCount, cache_write_tokens: TokenCount })),
  output_tokens_details: v.nullish(v.looseObject({ reasoning_tokens: TokenCount })),
  cost: Cost,
});

const Snapshot = v.object({
  id: optionalText,
  model: optionalText,
  status: optionalText,
  output: v.nullish(v.array(Item), []),
  usage: v.nullish(ReportedUsage),
  error: v.optional(v.unknown()),
  incomplete_details: v.nullish(v.object({ reason: text })),
});
type Snapshot = v.InferOutput<typeof Snapshot>;

const Event = v.object({
  type: v.string(),
  delta: optionalText,
  item: v.nullish(Item),
  response: v.nullish(Snapshot),
  error: v.optional(v.unknown()),
});

/** Inside a 200, only its code tells that the request is at fault. */
const Refusal = v.object({ code: v.pipe(v.string(), v.regex(/^invalid_|policy|image/)) });

export class ResponsesAssembly extends Assembly {
  #items: Item[] = [];
  #hasOutput = false;
  #hasStreamedText = false;

  constructor(private readonly maxTokens = Infinity) {
    super();
  }

  add(json: string): void {
    const data = tryJson(json);
    const event = v.safeParse(Event, data);
    if (event.success) {
      if (event.output.type === "error") throw this.#failure(event.output.error ?? data);
      return this.#addEvent(event.output);
    }
    const whole = v.safeParse(Snapshot, data);
    if (!whole.success || !(whole.output.status ?? whole.output.error))
      throw new ModelError("passing", "the response is not in the Responses format");
    this.#addSnapshot(whole.output);
  }

  #addEvent({ type, delta, item, response }: v.InferOutput<typeof Event>): void {
    this.begun = true;
    if (response) return this.#addSnapshot(response);
    this.#hasOutput = true;
    if (delta) this.reported.output_tokens = (this.reported.output_tokens ?? 0) + estimateTokens(delta);
    if (delta && (type === "response.output_text.delta" || type === "response.refusal.delta")) {
      this.#hasStreamedText = true;
      this.addText(delta);
    }
    if (type === "response.output_item.added" && item?.type === "message") this.breakText();
    if (type === "response.output_item.done" && item) this.#items.push(item);
  }

  #addSnapshot({ id, model, status, output, usage, error, incomplete_details: incomplete }: Snapshot): void {
    this.raw.id ??= id;
    this.raw.model ??= model;
    if (usage) this.#addUsage(usage);
    if (error || status === "failed" || status === "cancelled") throw this.#failure(error ?? `the response ${status}`);
    if (status !== "completed" && status !== "incomplete") return;
    this.begun = true;
    this.ended = true;
    if (output.length > this.#items.length) this.#items = output;
    for (const item of this.#items) {
      if (item.type === "function_call") this.addCall({ id: item.call_id, name: item.name, arguments: item.arguments });
      if (item.type !== "message" || this.#hasStreamedText) continue;
      this.breakText();
      this.addText(item.content);
    }
    // llama.cpp calls a reply completed even when the cap ended it.
    const isWhole = status === "completed" && (usage?.output_tokens ?? 0) < this.maxTokens;
    if (isWhole) this.finishReason = this.calls.length > 0 ? "tool_calls" : "stop";
    else this.finishReason = incomplete?.reason === "content_filter" ? "content_filter" : "length";
  }

  #addUsage(usage: v.InferOutput<typeof ReportedUsage>): void {
    this.#hasOutput ||= Boolean(usage.output_tokens);
    this.raw.usage = usage;
    this.reported = {
      input_tokens: usage.input_tokens ?? undefined,
      output_tokens: usage.output_tokens ?? this.reported.output_tokens,
      cached_input_tokens: usage.input_tokens_details?.cached_tokens ?? 0,
      cache_write_tokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
      reasoning_tokens: usage.output_tokens_details?.reasoning_tokens ?? 0,
      cost_usd: usage.cost ?? null,
    };
  }

  /** A request can be refused after its stream has opened, and that costs nothing. */
  #failure(error: unknown): ModelError {
    this.begun = this.#hasOutput;
    return providerError(v.is(Refusal, error) ? 400 : undefined, error);
  }

  get details(): Reasoning["details"] {
    // The server keeps nothing, so a thought that is only an id means nothing to it.
    const isKept = (item: Item): item is Thought =>
      item.type === "reasoning" && Boolean(item.encrypted_content || item.content?.length);
    const hasThought = this.#items.some(isKept);
    if (!hasThought && !this.#items.some((item) => item.type === "message" && item.phase)) return [];
    return this.#items.flatMap((item): Array<Thought | Place> => {
      if (item.type === "other" || item.type === "reasoning") return isKept(item) ? [item] : [];
      // An item's id ties it to the thought before it, and neither is taken without the other.
      const id = hasThought ? item.id : undefined;
      if (item.type === "function_call") return [{ type: "call", id }];
      return item.content === "" ? [] : [{ ...placeOfText(item.content), id, phase: item.phase }];
    });
  }
}
