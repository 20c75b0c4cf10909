// Reads a chat completion's chunks, whatever the server's quirks.
import * as v from "valibot";
import { isRecord, tryJson } from "../../base/parse.ts";
import type { Reasoning } from "../../store/entries.ts";
import { Assembly, type PartialCall } from "../assembly.ts";
import { ModelError, providerError } from "../errors.ts";
import { Amount, Cost, TokenCount } from "../fields.ts";
import { type Frame, frameAround, textWithin } from "./chunk-frame.ts";
import type { Echo } from "./messages.ts";

const text = v.nullish(v.string());
const anything = v.optional(v.unknown());

const CallPiece = v.object({
  index: v.nullish(v.number()),
  id: text,
  function: v.nullish(v.object({ name: text, arguments: anything })),
  extra_content: v.nullish(v.looseObject({})),
});

const Detail = v.looseObject({ type: text, text, summary: text, signature: text, format: text });
type Detail = v.InferOutput<typeof Detail>;

/** Mistral sends a list, in which thinking is a kind of part. */
const Parts = v.pipe(
  v.array(v.looseObject({ type: text, text: anything })),
  v.transform((parts) =>
    parts.map((part) => (part.type === "text" && typeof part.text === "string" ? part.text : "")).join(""),
  ),
);

const Delta = v.object({
  content: v.nullish(v.union([v.string(), Parts])),
  refusal: text,
  tool_calls: v.nullish(v.array(CallPiece)),
  reasoning_details: v.nullish(v.array(Detail)),
  reasoning_content: text,
});

const ReportedUsage = v.looseObject({
  prompt_tokens: TokenCount,
  completion_tokens: TokenCount,
  total_tokens: TokenCount,
  cost: Cost,
  is_byok: v.nullish(v.boolean()),
  cost_details: v.nullish(v.looseObject({ upstream_inference_cost: v.nullish(Amount) })),
  prompt_cache_hit_tokens: TokenCount,
  prompt_tokens_details: v.nullish(v.looseObject({ cached_tokens: TokenCount, cache_write_tokens: TokenCount })),
  completion_tokens_details: v.nullish(v.looseObject({ reasoning_tokens: TokenCount })),
});

const Choice = v.object({ delta: v.nullish(Delta), message: v.nullish(Delta), finish_reason: text, error: anything });

const Chunk = v.object({
  id: text,
  model: text,
  provider: text,
  error: anything,
  usage: v.nullish(ReportedUsage),
  choices: v.nullish(v.array(Choice)),
});

interface ChatCall extends PartialCall {
  index: number | undefined;
  extra?: Record<string, unknown>;
}

/** Some servers give every call the same index, or none, while others repeat a call's name in each of its pieces. */
function beginsAnother(call: ChatCall, piece: ChatCall): boolean {
  if (!piece.name || !call.name) return false;
  const isWhole = isRecord(tryJson(call.arguments));
  if (piece.name !== call.name)
    return isWhole || piece.index === undefined || (piece.id !== "" && piece.id !== call.id);
  return isWhole && (piece.arguments.trim() !== "" || (piece.id !== "" && piece.id !== call.id));
}

/** Some servers end by sending a finished call once more. */
function repeats(call: ChatCall, piece: ChatCall): boolean {
  if (piece.id === "" || piece.id !== call.id || piece.index !== call.index) return false;
  const whole = tryJson(piece.arguments);
  return [call.name, ""].includes(piece.name) && isRecord(whole) && Bun.deepEquals(whole, tryJson(call.arguments));
}

export class ChatAssembly extends Assembly<ChatCall> {
  readonly #details: Detail[] = [];
  #thinking: string | undefined;
  /** The JSON around the last chunk's text, if that chunk added nothing else. */
  #frame: Frame | undefined;

  add(json: string): void {
    const framed = this.#frame && textWithin(this.#frame, json);
    if (framed !== undefined) return this.addText(framed);
    this.#frame = undefined;
    const parsed = v.safeParse(Chunk, tryJson(json));
    if (!parsed.success) throw new ModelError("passing", "the response is not in the chat-completions format");
    const chunk = parsed.output;
    const choice = chunk.choices?.[0];
    if (chunk.usage) this.#addUsage(chunk.usage);
    const error = chunk.error ?? choice?.error;
    if (error) throw providerError(undefined, error);
    this.begun = true;
    this.raw.id ??= chunk.id ?? undefined;
    this.raw.model ??= chunk.model ?? undefined;
    this.raw.provider ??= chunk.provider ?? undefined;
    if (choice?.finish_reason) this.finishReason = choice.finish_reason;
    const delta = choice?.delta ?? choice?.message;
    if (!delta) return;
    const { content, refusal, tool_calls: calls, reasoning_details: details, reasoning_content: thinking } = delta;
    this.addText(content || refusal || "");
    if (calls) for (const piece of calls) this.#addCallPiece(piece);
    if (details) for (const detail of details) this.#addDetail(detail);
    if (thinking) this.#thinking = (this.#thinking ?? "") + thinking;
    if (content && !refusal && !calls?.length && !details?.length && !thinking)
      this.#frame = frameAround(json, content);
  }

  #addUsage(usage: v.InferOutput<typeof ReportedUsage>): void {
    const { prompt_tokens: input, completion_tokens: output, prompt_tokens_details: cache } = usage;
    // Gemini bills thinking as output, and counts it only in the total.
    const uncounted = Math.max(0, (usage.total_tokens ?? 0) - (input ?? Infinity) - (output ?? Infinity));
    const upstream = usage.is_byok ? (usage.cost_details?.upstream_inference_cost ?? 0) : 0;
    this.begun ||= Boolean(usage.cost || output);
    this.raw.usage = usage;
    this.reported = {
      input_tokens: input ?? undefined,
      output_tokens: typeof output === "number" ? output + uncounted : undefined,
      cached_input_tokens: cache?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
      cache_write_tokens: cache?.cache_write_tokens ?? 0,
      reasoning_tokens: usage.completion_tokens_details?.reasoning_tokens ?? uncounted,
      cost_usd: typeof usage.cost === "number" ? usage.cost + upstream : null,
    };
  }

  #addCallPiece({ index, id, function: named, extra_content: extra }: v.InferOutput<typeof CallPiece>): void {
    const given = named?.arguments ?? "";
    const args = typeof given === "string" ? given : JSON.stringify(given);
    const piece = { index: index ?? undefined, id: id ?? "", name: named?.name ?? "", arguments: args };
    let call = this.calls.find((earlier) => repeats(earlier, piece));
    if (!call) {
      call = this.calls.findLast((earlier) => piece.index === undefined || earlier.index === piece.index);
      if (!call || beginsAnother(call, piece)) {
        call = { index: piece.index, id: "", name: "", arguments: "" };
        this.addCall(call);
      }
      call.id ||= piece.id;
      if (piece.name !== call.name) call.name += piece.name;
      call.arguments += args;
    }
    if (extra) call.extra = extra;
  }

  #addDetail(piece: Detail): void {
    const last = this.#details.at(-1);
    const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" ? "summary" : undefined;
    // A signature closes its block: text after it belongs to the next one.
    if (!field || !last || last.type !== piece.type || (last.signature && piece[field])) {
      this.#details.push(piece);
      return;
    }
    last[field] = (last[field] ?? "") + (piece[field] ?? "");
    if (piece.signature) last.signature ||= piece.signature;
    if (piece.format) last.format ||= piece.format;
  }

  get details(): Reasoning["details"] {
    // Anthropic and Gemini refuse their own reasoning text if it comes back unsigned.
    const signed = this.#details.filter(
      ({ type, format, signature }) =>
        type !== "reasoning.text" || signature || !/^(anthropic|google)-/.test(format ?? ""),
    );
    const extras = this.calls.map(({ extra }) => extra ?? null);
    if (this.#thinking === undefined && !extras.some(Boolean)) return signed;
    return [...signed, { type: "echo", reasoning_content: this.#thinking, extra_content: extras } satisfies Echo];
  }
}
