// How hard to think, put in the newest way that the model has not refused.
import type { MessageCreateParamsStreaming } from "@anthropic-ai/sdk/resources/messages";
import * as v from "valibot";
import { detailsFor, type Recipient } from "../history.ts";
import type { WireRequest } from "../protocol.ts";
import { Thought } from "./blocks.ts";

const BUDGETS = { low: 2000, medium: 6000, high: 24_000 };
/** Anthropic refuses a smaller one. */
const LEAST_BUDGET = 1024;

export function thinkingQuirksIn(words: string, { effort }: WireRequest): string[] {
  const isAboutSetting = /thinking|effort|output_config/i.test(words) && !/signature|messages\.\d/.test(words);
  if (effort === undefined || !isAboutSetting) return [];
  return [effort === "off" ? "always_thinks" : "thinking_budget", "no_effort"];
}

/** Under a budget, a turn must open with a thought. One that another model began, or that lost its thoughts, does not. */
function beganWithoutThought({ messages }: WireRequest, recipient: Recipient): boolean {
  const opening = messages[messages.findLastIndex(({ role }) => role === "user") + 1];
  return opening?.role === "assistant" && !v.is(Thought, detailsFor(recipient, opening)[0]);
}

export function thinkingOf(
  request: WireRequest,
  recipient: Recipient,
  maxTokens: number,
): Pick<MessageCreateParamsStreaming, "thinking" | "output_config"> {
  const { effort, quirks } = request;
  if (effort === undefined || quirks.includes("no_effort")) return {};
  if (effort === "off")
    return quirks.includes("always_thinks") ? { output_config: { effort: "low" } } : { thinking: { type: "disabled" } };
  if (!quirks.includes("thinking_budget")) return { thinking: { type: "adaptive" }, output_config: { effort } };
  // The other half of the cap is the answer's.
  const budget = Math.min(BUDGETS[effort], Math.floor(maxTokens / 2));
  if (budget < LEAST_BUDGET || beganWithoutThought(request, recipient)) return {};
  return { thinking: { type: "enabled", budget_tokens: budget } };
}
