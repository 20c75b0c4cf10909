// What a call cost, where the provider does not say.
import type { PriceCalculation } from "@pydantic/genai-prices";
import { isPrivateHost } from "../base/destinations.ts";
import { type Estimate, FRONTIER_PRICE, NO_USAGE, type Usage } from "../base/usage.ts";
import type { Config } from "../config.ts";
import type { Endpoint } from "./endpoint.ts";

const MILLION = 1_000_000;

interface Listed {
  window: number | undefined;
  costOf(usage: Usage): number;
}

function flat({ input, output }: { input: number; output: number }, usage: Usage): number {
  return (usage.input_tokens * input + usage.output_tokens * output) / MILLION;
}

/** The table refuses parts that are larger than their whole, and some servers report such. */
function tableUsage(usage: Usage): Record<string, number> {
  const { input_tokens, output_tokens } = usage;
  const cache_read_tokens = Math.min(usage.cached_input_tokens, input_tokens);
  return {
    input_tokens,
    output_tokens,
    cache_read_tokens,
    cache_write_tokens: Math.min(usage.cache_write_tokens, input_tokens - cache_read_tokens),
    output_reasoning_tokens: Math.min(usage.reasoning_tokens, output_tokens),
  };
}

export class Prices {
  readonly #listed = new Map<string, Promise<Listed | undefined>>();
  /** Dollars per token of each model's last call that had a reported cost. */
  readonly #lastRates = new Map<string, number>();
  #isOwnMachine: Promise<boolean> | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly setting: Config["ATHENA_MODEL_PRICE"],
  ) {}

  /** The model's entry in the price table, which is loaded on first use. */
  listed(model: string): Promise<Listed | undefined> {
    return this.#listed.getOrInsertComputed(model, () => this.#lookUp(model));
  }

  async #lookUp(name: string): Promise<Listed | undefined> {
    const model = name.replace(/^models\//, "");
    // Ollama's NAME:TAG is a copy of one's own, whatever its maker charges for the same name.
    if (model.includes(":") && (await this.#isFree())) return undefined;
    const { calcPrice } = await import("@pydantic/genai-prices");
    const nothing = tableUsage(NO_USAGE);
    // A gateway's address tells nothing, and it names models as their makers do or as OpenRouter does.
    const found: PriceCalculation | null =
      calcPrice(nothing, model, { providerApiUrl: this.endpoint.vendor?.url ?? this.endpoint.baseUrl }) ??
      calcPrice(nothing, model) ??
      calcPrice(nothing, model, { providerId: "openrouter" });
    if (!found || Object.keys(found.model_price).length === 0) return undefined;
    // Given just this entry, the table need not search again at each call.
    const provider = { ...found.provider, models: [{ ...found.model, match: { starts_with: "" } }] };
    return {
      window: found.model.context_window,
      costOf: (usage) => calcPrice(tableUsage(usage), model, { provider })?.total_price ?? flat(FRONTIER_PRICE, usage),
    };
  }

  async #isFree(): Promise<boolean> {
    const { key, baseUrl } = this.endpoint;
    return key === undefined && (this.#isOwnMachine ??= isPrivateHost(new URL(baseUrl).hostname));
  }

  async #estimate(model: string, usage: Usage): Promise<Estimate> {
    if (this.setting) return { usd: flat(this.setting, usage), from: "setting" };
    const listed = await this.listed(model);
    if (listed) return { usd: listed.costOf(usage), from: "table" };
    const rate = this.#lastRates.get(model);
    if (rate !== undefined) return { usd: rate * (usage.input_tokens + usage.output_tokens), from: "last_call" };
    return (await this.#isFree())
      ? { usd: 0, from: "own_machine" }
      : { usd: flat(FRONTIER_PRICE, usage), from: "guess" };
  }

  /** The usage, with an estimate unless it has a reported cost. */
  async priced(model: string, usage: Usage): Promise<Usage> {
    if (usage.cost_usd === null) return { ...usage, estimate: await this.#estimate(model, usage) };
    const tokens = usage.input_tokens + usage.output_tokens;
    if (tokens > 0) this.#lastRates.set(model, usage.cost_usd / tokens);
    return usage;
  }
}
