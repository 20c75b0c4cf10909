// Anthropic's list prices. The Messages API reports tokens, never money.
import * as v from "valibot";

const tokens = v.nullish(v.pipe(v.number(), v.minValue(0)));

export const Usage = v.object({
  input_tokens: tokens,
  output_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
  cache_creation: v.nullish(v.object({ ephemeral_1h_input_tokens: tokens })),
  server_tool_use: v.nullish(v.object({ web_search_requests: tokens })),
});
export type Usage = v.InferOutput<typeof Usage>;

/** Dollars for a million tokens. */
type Rates = readonly [input: number, output: number, cacheRead: number];

/** The first match counts, so a model that is newer than this table gets the latest rates of its family. */
const RATES: ReadonlyArray<readonly [RegExp, Rates]> = [
  [/(fable|mythos)-5$/, [10, 50, 1]],
  [/(fable|mythos)-5.1/, [10, 50, 0.25]],
  [/fable|mythos/, [8, 40, 0.2]],
  [/opus-4(.[01]\b|-2025|$)/, [15, 75, 1.5]],
  [/opus-(4|5$)/, [5, 25, 0.5]],
  [/sonnet-4/, [3, 15, 0.3]],
  [/sonnet-5$/, [2, 10, 0.2]],
  [/sonnet/, [2, 10, 0.1]],
  [/haiku-4/, [1, 5, 0.1]],
  [/haiku/, [0.1, 0.5, 0.01]],
];
/** The latest Opus, which is the program's default. */
const OTHERWISE: Rates = [4, 20, 0.2];
/** Writing to the cache costs this many times the input rate, by how long it is kept. */
const CACHE_WRITE = { minutes: 1.25, hour: 2 };
const SEARCH_USD = 0.01;

export function priceOf(model: string, usage: Usage): { usd: number; tokens: number } {
  const [inputRate, outputRate, readRate] = RATES.find(([pattern]) => pattern.test(model))?.[1] ?? OTHERWISE;
  const input = usage.input_tokens ?? 0;
  const output = usage.output_tokens ?? 0;
  const read = usage.cache_read_input_tokens ?? 0;
  const written = usage.cache_creation_input_tokens ?? 0;
  const forAnHour = usage.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const writes = (written - forAnHour) * CACHE_WRITE.minutes + forAnHour * CACHE_WRITE.hour;
  const searches = usage.server_tool_use?.web_search_requests ?? 0;
  return {
    usd: ((input + writes) * inputRate + output * outputRate + read * readRate) / 1e6 + searches * SEARCH_USD,
    tokens: input + output + read + written,
  };
}
