import { dollars } from "./text.ts";

/** Each is null where there is none of it. */
export interface Cost {
  /** What providers reported. */
  cost_usd: number | null;
  /** What was charged for the calls that reported nothing. */
  estimated_usd: number | null;
}

/** For a sentence. An amount is an estimate if any part of it is. */
export function amount(usd: number, isEstimate: boolean): string {
  return `${isEstimate ? "an estimated " : ""}${dollars(usd)}`;
}

export function totalOf({ cost_usd, estimated_usd }: Cost): number | null {
  return cost_usd === null ? estimated_usd : cost_usd + (estimated_usd ?? 0);
}
