// Builds one reply out of a stream's chunks, whatever the server's quirks.
import * as v from "valibot";
import { isRecord, tryJson } from "../base/parse.ts";
import { estimateTokens } from "../base/text.ts";
import type { Usage } from "../base/usage.ts";
import type { ToolCall } from "../store/entries.ts";
import { type Frame, frameAround, textWithin } from "./chunk-frame.ts";
import { ModelError, providerError } from "./errors.ts";
import type { Reply } from "./provider.ts";

const text = v.nullish(v.string());
const amount = v.nullish(v.pipe(v.number(), v.minValue(0), v.finite()));

const CallPiece = v.object({
  index: v.nullish(v.number()),
  id: text,
  function: v.nullish(v.object({ name: text, arguments: v.optional(v.unknown()) })),
});

const Detail = v.looseObject({ type: text, text, summary: text, signature: text, format: text });
type Detail = v.InferOutput<typeof Detail>;

const Delta = v.object({
  content: text,
  refusal: text,
  tool_calls: v.nullish(v.array(CallPiece)),
  reasoning_details: v.nullish(v.array(Detail)),
});

const ReportedUsage = v.looseObject({
  prompt_tokens: amount,
  completion_tokens: amount,
  cost: amount,
  is_byok: v.nullish(v.boolean()),
  cost_details: v.nullish(v.looseObject({ upstream_inference_cost: amount })),
  prompt_tokens_details: v.nullish(v.looseObject({ cached_tokens: amount, cache_write_tokens: amount })),
  completion_tokens_details: v.nullish(v.looseObject({ reasoning_tokens: amount })),
});

const Chunk = v.object({
  id: text,
  model: text,
  provider: text,
  error: v.optional(v.unknown()),
  usage: v.nullish(ReportedUsage),
  choices: v.nullish(
    v.array(
      v.object({
        delta: v.nullish(Delta),
        message: v.nullish(Delta),
        finish_reason: text,
        error: v.optional(v.unknown()),
      }),
    ),
  ),
});

interface PartialCall {
  index: number | undefined;
  id: string;
  name: string;
  arguments: string;
}

/** A provider refuses a whole history over one bad name, so a made-up name is cleaned before it is stored. */
function safeName(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

/** Some servers give every call the same index, or none, while others repeat a call's name in each of its pieces. */
function beginsAnother(call: PartialCall, piece: PartialCall): boolean {
  if (!piece.name || !call.name) return false;
  const isWhole = isRecord(tryJson(call.arguments));
  if (piece.name !== call.name)
    return isWhole || piece.index === undefined || (piece.id !== "" && piece.id !== call.id);
  return isWhole && (piece.arguments.trim() !== "" || (piece.id !== "" && piece.id !== call.id));
}

function finishCall({ id, name, arguments: written }: PartialCall, wasCut: boolean): ToolCall {
  const call = { id, name: safeName(name), arguments: "{}" };
  if (written.trim() === "" && !wasCut) return call;
  if (isRecord(tryJson(written))) return { ...call, arguments: written.toWellFormed() };
  return { ...call, broken: wasCut ? "cut" : "malformed" };
}

export class Assembly {
  /** Whether any chunk has arrived. */
  begun = false;
  readonly #calls: PartialCall[] = [];
  readonly #reasoning: Detail[] = [];
  readonly #raw: Reply["raw"] = {};
  #text = "";
  #newText = "";
  /** Of the last chunk, if it added nothing but text. */
  #frame: Frame | undefined;
  #finishReason: string | undefined;
  #usage: v.InferOutput<typeof ReportedUsage> | undefined;

  constructor(private readonly requestBytes: number) {}

  /** Takes one chunk, or a whole unstreamed response. */
  add(json: string): void {
    const framed = this.#frame && textWithin(this.#frame, json);
    if (framed !== undefined) return this.#addText(framed);
    this.#frame = undefined;
    const parsed = v.safeParse(Chunk, tryJson(json));
    if (!parsed.success) throw new ModelError("passing", "the response is not in the chat-completions format");
    const chunk = parsed.output;
    const choice = chunk.choices?.[0];
    if (chunk.usage) this.#usage = chunk.usage;
    const error = chunk.error ?? choice?.error;
    if (error) throw providerError(undefined, error);
    this.begun = true;
    this.#raw.id ??= chunk.id ?? undefined;
    this.#raw.model ??= chunk.model ?? undefined;
    this.#raw.provider ??= chunk.provider ?? undefined;
    if (choice?.finish_reason) this.#finishReason = choice.finish_reason;
    const delta = choice?.delta ?? choice?.message;
    if (!delta) return;
    const { content, refusal, tool_calls: calls, reasoning_details: details } = delta;
    this.#addText(content || refusal || "");
    if (calls) for (const piece of calls) this.#addCallPiece(piece);
    if (details) for (const detail of details) this.#addReasoning(detail);
    if (content && !refusal && !calls?.length && !details?.length) this.#frame = frameAround(json, content);
  }

  #addText(said: string): void {
    this.#text += said;
    this.#newText += said;
  }

  /** The text added since this was last called. */
  takeNewText(): string {
    const said = this.#newText;
    this.#newText = "";
    return said;
  }

  #addCallPiece({ index, id, function: named }: v.InferOutput<typeof CallPiece>): void {
    const name = named?.name ?? "";
    const given = named?.arguments ?? "";
    const args = typeof given === "string" ? given : JSON.stringify(given);
    let call = this.#calls.findLast((earlier) => typeof index !== "number" || earlier.index === index);
    if (!call || beginsAnother(call, { index: index ?? undefined, id: id ?? "", name, arguments: args })) {
      call = { index: index ?? undefined, id: "", name: "", arguments: "" };
      this.#calls.push(call);
    }
    call.id ||= id ?? "";
    if (name !== call.name) call.name += name;
    call.arguments += args;
  }

  #addReasoning(piece: Detail): void {
    const last = this.#reasoning.at(-1);
    const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" ? "summary" : undefined;
    // A signature closes its block: text after it belongs to the next one.
    if (!field || !last || last.type !== piece.type || (last.signature && piece[field])) {
      this.#reasoning.push(piece);
      return;
    }
    last[field] = (last[field] ?? "") + (piece[field] ?? "");
    if (piece.signature) last.signature ||= piece.signature;
    if (piece.format) last.format ||= piece.format;
  }

  /** What the provider reported, or an estimate where it did not get that far. */
  get usage(): Usage {
    const reported = this.#usage;
    const upstream = reported?.is_byok ? (reported.cost_details?.upstream_inference_cost ?? 0) : 0;
    return {
      input_tokens: Math.round(reported?.prompt_tokens ?? this.requestBytes / 4),
      output_tokens: Math.round(
        reported?.completion_tokens ?? estimateTokens(this.#text + JSON.stringify([this.#calls, this.#reasoning])),
      ),
      cached_input_tokens: Math.round(reported?.prompt_tokens_details?.cached_tokens ?? 0),
      cache_write_tokens: Math.round(reported?.prompt_tokens_details?.cache_write_tokens ?? 0),
      reasoning_tokens: Math.round(reported?.completion_tokens_details?.reasoning_tokens ?? 0),
      cost_usd: typeof reported?.cost === "number" ? reported.cost + upstream : null,
    };
  }

  /** Half an answer is never passed off as a whole one. */
  finish(): Reply {
    const finishReason = this.#finishReason;
    if (finishReason === undefined || finishReason === "error")
      throw new ModelError("passing", "the reply broke off before its end");
    if (finishReason === "content_filter") throw new ModelError("refused", "its content filter stopped the reply");
    const last = this.#calls.at(-1);
    return {
      text: this.#text.toWellFormed(),
      calls: this.#calls.map((call) => finishCall(call, finishReason === "length" && call === last)),
      // Anthropic and Gemini refuse their own reasoning text if it comes back unsigned.
      reasoning: this.#reasoning.filter(
        ({ type, format, signature }) =>
          type !== "reasoning.text" || signature || !/^(anthropic|google)-/.test(format ?? ""),
      ),
      finishReason,
      usage: this.usage,
      raw: { ...this.#raw, usage: this.#usage },
    };
  }
}
