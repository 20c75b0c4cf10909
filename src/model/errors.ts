import * as v from "valibot";
import { AthenaError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Usage } from "../base/usage.ts";

/** Sorted by what can be done about it. */
export type ModelFault =
  /** Try again. */
  | "passing"
  /** The operator must act. */
  | "key"
  | "credit"
  | "unknown_model"
  | "unsupported"
  /** Something in the request must go. */
  | "overflow"
  | "reasoning"
  | "images"
  | "tool_schema"
  | "refused";

const ADVICE: Record<ModelFault, string> = {
  passing: "The model could not be reached or failed to answer",
  key: "The provider refused the key; check OPENROUTER_API_KEY, or ATHENA_MODEL_KEY for another server",
  credit: "Out of credit at the provider; add credit or raise the key's limit",
  unknown_model: "The provider has no such model; check AGENT_MODEL, or pick another with /model",
  unsupported: "This model or server cannot use tools; pick another model, or turn on tool calling in the server",
  overflow: "The request does not fit the model's context window",
  reasoning: "The provider refused the conversation's reasoning data",
  images: "The provider refused an image",
  tool_schema: "The provider refused a tool's definition",
  refused: "The provider refused this request",
};

export class ModelError extends AthenaError {
  retryAfterMs: number | undefined;
  /** Set when the model had begun, and so may have billed. */
  usage: Usage | undefined;

  constructor(
    readonly fault: ModelFault,
    /** The provider's own words. */
    readonly detail: string,
  ) {
    super("model", `${ADVICE[fault]} (${excerpt(detail, 300)})`);
  }

  /** Without the provider's words, which can quote the conversation. */
  get advice(): string {
    return ADVICE[this.fault];
  }

  /** The window that an overflow's text names. */
  get window(): number | undefined {
    const found = /context length is (\d+)|> (\d+) maximum|allowed \((\d+)\)|context size \((\d+)|n_ctx=(\d+)/.exec(
      this.detail,
    );
    return found ? Number(found.slice(1).find(Boolean)) : undefined;
  }
}

const lenient = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);

/** The union of the error shapes that OpenRouter, OpenAI, llama.cpp, Ollama and vLLM send. */
const ErrorBody = v.object({
  message: lenient(v.string()),
  code: lenient(v.union([v.number(), v.string()])),
  type: lenient(v.string()),
  param: lenient(v.string()),
  error_type: lenient(v.string()),
  http_status: lenient(v.number()),
  n_ctx: lenient(v.number()),
  metadata: lenient(v.object({ raw: lenient(v.string()), error_type: lenient(v.string()) })),
});

const BY_TEXT: ReadonlyArray<readonly [ModelFault, RegExp]> = [
  [
    "overflow",
    /context[_ ](length|size|window)|prompt is too long|input token count|too many (tokens|messages)|payload_too_large/i,
  ],
  ["reasoning", /signature|reasoning_details|thinking block|encrypted[_ ]content/i],
  ["images", /image|vision|multimodal/i],
  ["unsupported", /support tool|tools? (use |calling )?(is |are )?not supported|--jinja|enable-auto-tool-choice/i],
  [
    "unknown_model",
    /not a valid model|model_not_found|(unknown|invalid|no such) model|model.* (not found|does not exist)/i,
  ],
  ["tool_schema", /schema|function_declarations|tools(\[\d+\]|\.\d+)/i],
];

function faultOf(status: number | undefined, words: string): ModelFault {
  if (status === 401) return "key";
  // Checked before the text: a 402 speaks of `max_tokens`, and OpenAI sends its own as a 429.
  if (status === 402 || words.includes("insufficient_quota")) return "credit";
  if (status === 408 || status === 409 || status === 429) return "passing";
  const named = BY_TEXT.find(([, pattern]) => pattern.test(words))?.[0];
  if (status === undefined || status >= 500)
    return named === "overflow" || named === "unsupported" || named === "images" ? named : "passing";
  if (named) return named;
  if (status === 404) return "unknown_model";
  return status === 413 ? "overflow" : "refused";
}

/** Classifies the `error` of a response or of a stream chunk. Inside a 200, the body's own code stands in for the status. */
export function providerError(httpStatus: number | undefined, error: unknown): ModelError {
  const parsed = v.safeParse(ErrorBody, error);
  const body = parsed.success ? parsed.output : v.parse(ErrorBody, { message: String(error) });
  const status = httpStatus ?? body.http_status ?? (typeof body.code === "number" ? body.code : undefined);
  const detail = [
    status && `HTTP ${status}:`,
    body.message,
    body.metadata?.raw,
    body.param,
    body.n_ctx && `n_ctx=${body.n_ctx}`,
  ]
    .filter(Boolean)
    .join(" ");
  const words = [detail, body.code, body.type, body.error_type, body.metadata?.error_type].join(" ");
  return new ModelError(faultOf(status, words), detail.toWellFormed());
}
