// Builds one reply out of a response's events. Each protocol says what its events mean.
import { isRecord, tryJson } from "../base/parse.ts";
import { estimateTokens } from "../base/text.ts";
import { NO_USAGE, type Usage } from "../base/usage.ts";
import type { Reasoning, ToolCall } from "../store/entries.ts";
import { ModelError } from "./errors.ts";
import { PARAGRAPH_BREAK } from "./layout.ts";
import type { Reply } from "./provider.ts";

const MAX_CALLS = 128;

export function refuseManyCalls(count: number): void {
  if (count > MAX_CALLS) throw new ModelError("excess", `it had more than ${MAX_CALLS} tool calls`);
}

export interface PartialCall {
  id: string;
  name: string;
  arguments: string;
}

/** A provider refuses a whole history over one bad name, so a made-up name is cleaned before it is stored. */
function safeName(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

function finishCall({ id, name, arguments: written }: PartialCall, wasCut: boolean): ToolCall {
  const call = { id, name: safeName(name), arguments: "{}" };
  if (written.trim() === "" && !wasCut) return call;
  if (isRecord(tryJson(written))) return { ...call, arguments: written.toWellFormed() };
  return { ...call, broken: wasCut ? "cut" : "malformed" };
}

export abstract class Assembly<Call extends PartialCall = PartialCall> {
  /** Whether the model has begun, and so may bill. */
  begun = false;
  /** Whether the last event has come. A server may hold the connection open after it. */
  ended = false;
  protected readonly calls: Call[] = [];
  protected readonly raw: Reply["raw"] = {};
  /** As `Reply` names it, or `content_filter` or `error`. */
  protected finishReason: string | undefined;
  /** What the provider has said of its usage so far. */
  protected reported: Partial<Usage> = {};
  #text = "";
  #newText = "";
  #owesBreak = false;

  /** Takes one event's JSON, or a whole unstreamed response. Throws a `ModelError` if that is or holds an error. */
  abstract add(json: string): void;

  /** What this protocol wants back with the reply. It must not repeat the text or the arguments, which can be clipped or erased. */
  abstract get details(): Reasoning["details"];

  protected addText(said: string): void {
    if (said === "") return;
    const added = this.#owesBreak ? PARAGRAPH_BREAK + said : said;
    this.#owesBreak = false;
    this.#text += added;
    this.#newText += added;
  }

  protected addCall(call: Call): void {
    refuseManyCalls(this.calls.push(call));
  }

  /** Any further text is a new paragraph. */
  protected breakText(): void {
    this.#owesBreak = this.#text !== "";
  }

  /** The text added since this was last called. */
  takeNewText(): string {
    const said = this.#newText;
    this.#newText = "";
    return said;
  }

  /** What the provider reported, or an estimate where it did not get that far. */
  usage(requestTokens: () => number): Usage {
    const { reported } = this;
    return {
      ...NO_USAGE,
      ...reported,
      input_tokens: reported.input_tokens ?? requestTokens(),
      output_tokens: reported.output_tokens ?? estimateTokens(this.#text + JSON.stringify([this.calls, this.details])),
    };
  }

  /** Half an answer is never passed off as a whole one. */
  finish(): Omit<Reply, "reasoning" | "usage"> {
    const { finishReason, calls, raw } = this;
    if (finishReason === undefined || finishReason === "error")
      throw new ModelError("passing", "the reply broke off before its end");
    if (finishReason === "content_filter") throw new ModelError("refused", "its content filter stopped the reply");
    return {
      text: this.#text.toWellFormed(),
      calls: calls.map((call) => finishCall(call, finishReason === "length" && call === calls.at(-1))),
      finishReason,
      raw,
    };
  }
}
