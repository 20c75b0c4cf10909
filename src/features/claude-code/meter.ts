// Charges a launch as it goes, so that one which is stopped or killed has paid, and other work sees what is left.
import * as v from "valibot";
import { estimateTokens } from "../../base/text.ts";
import { priceOf, Usage } from "./prices.ts";

const Message = v.object({ model: v.string(), usage: Usage });
const piece = v.optional(v.string());
const ApiEvent = v.variant("type", [
  v.object({ type: v.literal("message"), ...Message.entries }),
  v.object({ type: v.literal("message_start"), message: Message }),
  v.object({ type: v.literal("message_delta"), usage: Usage }),
  v.object({
    type: v.literal("content_block_delta"),
    delta: v.object({ text: piece, thinking: piece, partial_json: piece }),
  }),
]);

/** Sums of the same prices differ by less, and a difference this small is no debt. */
const ROUNDING_USD = 1e-9;

export type Pay = (model: string, usd: number, tokens: number) => void;

/** One answer of the Messages API. Its counts are running totals, so each payment is for what they add. */
export class ResponseMeter {
  #model = "";
  #usage: Usage = {};
  #paid = { usd: 0, tokens: 0 };
  /** Output that has streamed and that no count covers yet. */
  #uncounted = "";

  constructor(private readonly pay: Pay) {}

  /** Takes an event of a stream, or a whole message. */
  take(value: unknown): void {
    const { success, output: event } = v.safeParse(ApiEvent, value);
    if (!success) return;
    if (event.type === "content_block_delta") this.#uncounted += Object.values(event.delta).join("");
    else if (event.type === "message_delta") this.#count(event.usage);
    else {
      const { model, usage } = event.type === "message" ? event : event.message;
      this.#model = model;
      this.#count(usage);
    }
  }

  /** The output of an answer that was cut short is estimated. */
  end(): void {
    this.#count({ output_tokens: (this.#usage.output_tokens ?? 0) + estimateTokens(this.#uncounted) });
  }

  #count(usage: Usage): void {
    this.#uncounted = "";
    Object.assign(this.#usage, Object.fromEntries(Object.entries(usage).filter(([, count]) => count !== null)));
    const due = priceOf(this.#model, this.#usage);
    if (due.usd <= this.#paid.usd) return;
    this.pay(this.#model, due.usd - this.#paid.usd, due.tokens - this.#paid.tokens);
    this.#paid = due;
  }
}

/** One launch's spending. */
export class Meter {
  usd = 0;
  #model = "claude-code";
  /** The most that it may spend, as things stood when it began. */
  readonly cap: number;

  constructor(
    private readonly account: { left(): number; pay: Pay },
    private readonly asked: number,
  ) {
    this.cap = Math.min(asked, account.left());
  }

  /** Why it may ask for no more, if so. */
  get refusal(): string | undefined {
    if (this.usd >= this.asked) return "it spent its max_budget_usd";
    return this.account.left() > 0 ? undefined : "the daily budget is used up";
  }

  readonly pay: Pay = (model, usd, tokens) => {
    this.account.pay(model, usd, tokens);
    this.usd += usd;
    this.#model = model;
  };

  /** The program may know a higher price. It is inside the sandbox, so a lower one is not believed. */
  raiseTo(usd: number): void {
    if (usd - this.usd > ROUNDING_USD) this.pay(this.#model, usd - this.usd, 0);
  }
}
