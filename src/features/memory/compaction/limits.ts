// How large a request may grow, and what a compaction leaves of it. All sizes are in tokens.
import type { Config } from "../../../config.ts";

/** The smallest that `ATHENA_CONTEXT_TOKENS` may name. */
const SMALLEST_WINDOW = 8000;
/** A ceiling below the prompt and the tools could never be met, so the conversation always has this much. */
const MIN_CONVERSATION = 1000;
const MIN_SUMMARY = 256;
const MAX_SUMMARY = 4000;

type Settings = Pick<Config, "ATHENA_COMPACT_AT" | "ATHENA_COMPACT_TOKENS" | "ATHENA_CONTEXT_TOKENS">;

export interface Limits {
  /** A larger request is compacted. */
  line: number;
  /** At least this much stays word for word. */
  keep: number;
  summary: number;
}

/** A request up to this size is under the line whatever the model, so nobody needs to ask for its window. */
export function surelyFits(config: Settings): number {
  const window = config.ATHENA_CONTEXT_TOKENS ?? SMALLEST_WINDOW;
  return Math.min(config.ATHENA_COMPACT_TOKENS, config.ATHENA_COMPACT_AT * window);
}

function summaryCap(tokens: number): number {
  return Math.floor(Math.max(MIN_SUMMARY, Math.min(MAX_SUMMARY, tokens)));
}

export function windowLimits(config: Settings, window: number): Limits {
  return { line: config.ATHENA_COMPACT_AT * window, keep: window / 5, summary: summaryCap(window / 10) };
}

/** The window's limits, lowered where the ceiling asks for it. `fixed` is what no compaction can shrink. */
export function limitsOf(config: Settings, window: number, fixed: number): Limits {
  const limits = windowLimits(config, window);
  const conversation = Math.max(MIN_CONVERSATION, config.ATHENA_COMPACT_TOKENS - fixed);
  if (fixed + conversation >= limits.line) return limits;
  return {
    line: fixed + conversation,
    keep: Math.min(limits.keep, conversation / 3),
    summary: Math.min(limits.summary, summaryCap(conversation / 8)),
  };
}
