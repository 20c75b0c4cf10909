import * as v from "valibot";
import { readUpTo } from "../base/body.ts";
import { SECOND } from "../base/clock.ts";
import { AthenaError, messageOf } from "../base/errors.ts";
import { isRecord, tryJson } from "../base/parse.ts";
import { excerpt, redact } from "../base/text.ts";
import type { Usage } from "../base/usage.ts";
import type { Endpoint } from "./endpoint.ts";
import { lenient, optionalText } from "./fields.ts";

const MAX_REFUSAL_BYTES = 1024 * 1024;

/** Sorted by what can be done about it. */
export type ModelFault =
  /** Try again. */
  | "passing"
  /** It would be paid for again, and come out the same. */
  | "excess"
  /** The operator must act. */
  | "key"
  | "credit"
  | "address"
  | "unknown_model"
  | "unsupported"
  /** Something in the request must go. */
  | "overflow"
  | "reasoning"
  | "images"
  | "tool_schema"
  | "refused"
  /** The provider's words do not tell whether the account or the request is at fault. */
  | "unexplained";

const ADVICE: Record<ModelFault, string> = {
  passing: "The model could not be reached or failed to answer",
  excess: "The model's reply was over a limit, so none of it was used",
  key: "The provider refused the key; check OPENROUTER_API_KEY, or ATHENA_MODEL_KEY for another server",
  credit: "Out of credit at the provider; add credit or raise the key's limit",
  address:
    "No model API answers at that address; check ATHENA_MODEL_URL, which usually ends in /v1, and ATHENA_MODEL_API",
  unknown_model: "The provider has no such model; check AGENT_MODEL, or pick another with /model",
  unsupported: "This model or server cannot use tools; pick another model, or turn on tool calling in the server",
  overflow: "The request does not fit the model's context window",
  reasoning: "The provider refused the conversation's reasoning data",
  images: "The provider refused an image",
  tool_schema: "The provider refused a tool's definition",
  refused: "The provider refused what this request says",
  unexplained: "The provider refused this request",
};

export class ModelError extends AthenaError {
  retryAfterMs: number | undefined;
  /** Set when the model had begun, and so may have billed. */
  usage: Usage | undefined;

  constructor(
    readonly fault: ModelFault,
    /** The provider's own words. */
    readonly detail: string,
    readonly status?: number,
  ) {
    super("model", `${ADVICE[fault]} (${excerpt(detail, 300)})`);
  }

  /** Without the provider's words, which can quote the conversation or describe the owner's account. */
  get advice(): string {
    return ADVICE[this.fault];
  }

  /** The window that an overflow's text names. */
  get window(): number | undefined {
    const found =
      /context length is (\d+)|> (\d+) maximum|allowed \((\d+)\)|context size \((\d+)|n_ctx=(\d+)|with (\d+) maximum/.exec(
        this.detail,
      );
    return found ? Number(found.slice(1).find(Boolean)) : undefined;
  }
}

/** A validator's complaint is an object or a list, and says what is wrong only as a whole. */
const words = lenient(
  v.pipe(
    v.nonNullish(v.unknown()),
    v.transform((said) => (typeof said === "string" ? said : JSON.stringify(said))),
  ),
);

/** The union of the error shapes that the providers and the local servers send. */
const ErrorBody = v.object({
  message: words,
  detail: words,
  code: lenient(v.union([v.number(), v.string()])),
  type: optionalText,
  param: optionalText,
  error_type: optionalText,
  http_status: lenient(v.number()),
  n_ctx: lenient(v.number()),
  metadata: lenient(v.object({ raw: words, error_type: optionalText, limit_source: optionalText, reasons: words })),
});

/** Takes off the lists and `error` fields in which servers wrap it. */
function unwrapped(body: unknown): unknown {
  if (Array.isArray(body) && body.length > 0) return unwrapped(body[0]);
  return isRecord(body) && body.error && !body.message ? unwrapped(body.error) : body;
}

const BY_TEXT: ReadonlyArray<readonly [ModelFault, RegExp]> = [
  ["credit", /key limit|credit balance|insufficient[_ ](credit|balance|funds)|billing|(spend(ing)?|usage) limit/i],
  ["key", /api[_ ]key.{0,20}(not valid|invalid|expired)|(invalid|incorrect|valid) api[_ ]key/i],
  [
    "overflow",
    /context[_ ](length|size|window|limit)|(prompt|input) is too long|input token count|too many (tokens|messages)|(payload|request)_too_large|reduce the length/i,
  ],
  ["refused", /flagged|moderation|content[_ ](policy|filter|management)|invalid_prompt|\brefusal\b/i],
  ["reasoning", /signature|reasoning_(details|content)|thinking`? block|encrypted[_ ]content|type 'reasoning'/i],
  ["images", /\bimage|\bvision|multimodal/i],
  [
    "unsupported",
    /support tool|tools? (use |calling )?(is |are )?not supported|--jinja|enable-auto-tool-choice|v1\/responses/i,
  ],
  [
    "unknown_model",
    /not a valid model|model_not_found|(unknown|invalid|no such) model|model.* (not found|does not exist)/i,
  ],
  ["tool_schema", /schema|function_declarations|tools(\[\d+\]|\.\d+)/i],
];

function faultOf(status: number | undefined, said: string): ModelFault {
  if (status === 401) return "key";
  // OpenRouter holds credit back for the calls in flight, and frees it as they end.
  if (said.includes("in_flight_budget")) return "passing";
  // Checked before the text: a 402 speaks of `max_tokens`, and OpenAI sends its own as a 429.
  if (status === 402 || said.includes("insufficient_quota")) return "credit";
  if (status === 408 || status === 409 || status === 429) return "passing";
  const named = BY_TEXT.find(([, pattern]) => pattern.test(said))?.[0];
  if (status === undefined || status >= 500)
    return named === "overflow" || named === "unsupported" || named === "images" ? named : "passing";
  if (status === 413) return "overflow";
  if (named) return named;
  if (status === 404 || status === 405) return /\bmodels?\b(?!\/?$)/i.test(said.trim()) ? "unknown_model" : "address";
  return "unexplained";
}

/** The provider said nothing for too long, though it may be at work and billing. */
export class Stall extends ModelError {
  constructor(idleMs: number) {
    super("passing", `nothing arrived for ${idleMs / SECOND} s`);
  }
}

/** Classifies the error of a response or of a stream's event. Inside a 200, the body's own code stands in for the status. */
export function providerError(httpStatus: number | undefined, error: unknown): ModelError {
  const inner = unwrapped(error);
  const body = v.parse(ErrorBody, isRecord(inner) ? inner : { message: inner });
  const status = httpStatus ?? body.http_status ?? (typeof body.code === "number" ? body.code : undefined);
  const reason = body.message ?? body.detail ?? JSON.stringify(inner);
  const { raw, error_type, limit_source, reasons } = body.metadata ?? {};
  const detail = [status && `HTTP ${status}:`, reason, raw, body.param, body.n_ctx && `n_ctx=${body.n_ctx}`]
    .filter(Boolean)
    .join(" ");
  const said = [detail, body.code, body.type, body.error_type, error_type, limit_source, reasons && "moderation"];
  return new ModelError(faultOf(status, said.join(" ")), detail.toWellFormed(), status);
}

/** What a response that is no success says. `Retry-After` is a number of seconds or a date. */
export async function refusalIn(response: Response): Promise<ModelError> {
  const text = await readUpTo(response, MAX_REFUSAL_BYTES).then(({ bytes }) => bytes.toString(), messageOf);
  const error = providerError(response.status, tryJson(text) ?? text);
  const retryAfter = response.headers.get("retry-after") ?? "";
  const waitMs = Number(retryAfter) * SECOND || Date.parse(retryAfter) - Date.now();
  if (waitMs > 0) error.retryAfterMs = waitMs;
  return error;
}

/** Whatever a request to the endpoint threw, with no secret in its words. */
export function explain(cause: unknown, endpoint: Endpoint, secrets: readonly string[]): ModelError {
  const found =
    cause instanceof ModelError ? cause : new ModelError("passing", `${endpoint.name}: ${messageOf(cause)}`);
  // OpenRouter's address is known to be right, so its 404 is about the model.
  const fault = found.fault === "address" && endpoint.isOpenRouter ? "unknown_model" : found.fault;
  const error = new ModelError(fault, redact(found.detail, secrets), found.status);
  error.retryAfterMs = found.retryAfterMs;
  return error;
}
