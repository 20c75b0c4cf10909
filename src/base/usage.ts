/** Dollars per million tokens at the dear end of the market, for a model whose price nothing tells. */
export const FRONTIER_PRICE = { input: 10, output: 50 };

export interface Estimate {
  usd: number;
  /** `setting` is `ATHENA_MODEL_PRICE`, `last_call` the model's last reported rate, and `guess` is `FRONTIER_PRICE`. */
  from: "setting" | "table" | "last_call" | "own_machine" | "guess";
}

/** What one model call used. Cached tokens are part of the input, and reasoning is part of the output. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cached_input_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  /** Null where the provider reports no cost. */
  cost_usd: number | null;
  /** What is charged then. */
  estimate?: Estimate;
}

export const NO_USAGE: Usage = {
  input_tokens: 0,
  output_tokens: 0,
  cached_input_tokens: 0,
  cache_write_tokens: 0,
  reasoning_tokens: 0,
  cost_usd: null,
};
