// Tells the ways that a launch can end apart, and words them.
import { amount } from "../../base/money.ts";
import { count } from "../../base/text.ts";
import { ToolResult } from "../../engine/tools/tool.ts";
import type { OutputCheck } from "./order.ts";
import type { Result } from "./stream.ts";

const FAULTS = {
  authentication: "Authentication failed",
  limit: "A limit was reached",
  output: "The structured output is missing",
  api: "The API failed",
  launch: "It could not start",
  exit: "It ended with no result",
};

export interface Verdict {
  fault?: keyof typeof FAULTS;
  text: string;
}

const LIMITS: Record<string, string | undefined> = {
  error_max_turns: "it used its max_turns",
  error_max_budget_usd: "it spent its max_budget_usd, or what was left of the daily budget",
};

export function limit(reason: string): Verdict {
  return { fault: "limit", text: `${reason}. What it did so far stays done.` };
}

export function authenticationFault(status: number | null | undefined): Verdict | undefined {
  if (status !== 401 && status !== 403) return undefined;
  return {
    fault: "authentication",
    text: `the API answered ${status}. The owner must check Claude Code's credential.`,
  };
}

/** An API failure has the subtype `success`, so `is_error` decides. */
export function judgeResult(result: Result, check: OutputCheck | undefined): Verdict {
  const { subtype, api_error_status: status, structured_output: output } = result;
  const said = [result.result, ...result.errors].filter(Boolean).join("\n");
  const reached = LIMITS[subtype];
  if (reached) return limit(reached);
  if (subtype === "error_max_structured_output_retries")
    return { fault: "output", text: `no answer of its fitted output_schema. ${said}` };
  if (status === 429) return limit(`the API's own (${said})`);
  if (result.is_error)
    return authenticationFault(status) ?? { fault: result.num_turns > 0 ? "api" : "launch", text: said || subtype };
  if (!check) return { text: said || "It finished without a word." };
  if (output === undefined) return { fault: "output", text: `it answered only in text.\n\n${said}` };
  const json = JSON.stringify(output, null, 2);
  const misfit = check(output);
  if (misfit) return { fault: "output", text: `what it gave does not fit output_schema (${misfit}).\n\n${json}` };
  const words = said === JSON.stringify(output) ? "" : said;
  return { text: `${words}\n\n\`\`\`json\n${json}\n\`\`\``.trimStart() };
}

export function report({ fault, text }: Verdict, usd: number, result: Result | undefined, notes: string[]): ToolResult {
  const denied = new Set(result?.permission_denials.map(({ tool_name: name }) => name));
  const figures = [result && count(result.num_turns, "turn"), (result || usd > 0) && amount(usd, true)];
  const paragraphs = [
    fault ? `${FAULTS[fault]}: ${text.trim()}` : text,
    denied.size > 0 && `It was not allowed to use: ${[...denied].join(", ")}.`,
    ...notes,
    figures.filter(Boolean).join(", "),
  ];
  return new ToolResult(paragraphs.filter(Boolean).join("\n\n"), { failed: fault !== undefined });
}
