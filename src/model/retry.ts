import { backoff, MINUTE, pause } from "../base/clock.ts";
import { ModelError, Stall } from "./errors.ts";

const TRIES = 5;
/** With another model to turn to, the user is not kept waiting. */
const TRIES_BEFORE_FALLBACK = 2;
/** Each stall costs the whole wait, and perhaps a whole reply. */
const STALLS = 2;
const FIRST_WAIT_MS = 400;
const MAX_WAIT_MS = MINUTE;

/** Tries each model in turn, repeating passing failures. Any other fault would be the same everywhere, or is the caller's to repair. */
export async function withRetries<T>(
  models: readonly string[],
  signal: AbortSignal,
  attempt: (model: string) => Promise<T>,
): Promise<T> {
  const [model, ...fallbacks] = models;
  if (model === undefined) throw new Error("no model to try");
  const tries = fallbacks.length > 0 ? TRIES_BEFORE_FALLBACK : TRIES;
  let stalls = 0;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(model);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ModelError) || !["passing", "unknown_model", "unsupported"].includes(error.fault))
        throw error;
      const wait = error.retryAfterMs ?? backoff(failures, FIRST_WAIT_MS, MAX_WAIT_MS) * (0.75 + Math.random() / 4);
      if (error instanceof Stall) stalls++;
      if (error.fault !== "passing" || failures + 1 >= tries || stalls >= STALLS || wait > MAX_WAIT_MS) {
        if (fallbacks.length === 0) throw error;
        return withRetries(fallbacks, signal, attempt);
      }
      await pause(wait, signal);
      signal.throwIfAborted();
    }
  }
}
