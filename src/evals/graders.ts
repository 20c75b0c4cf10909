import { count, excerpt } from "../base/text.ts";
import type { CallPattern, Case } from "./cases.ts";

export interface ObservedCall {
  name: string;
  /** JSON. */
  arguments: string;
}

/** The part of an observation that goes into a line of results as it is. */
export interface Measurements {
  run_id: string | null;
  session_id: string | null;
  trace_id: string | null;
  tokens: number;
  model_calls: number;
  model: string | null;
}

/** What a target saw of one sample. */
export interface Observation extends Measurements {
  /** The reply to the last turn. */
  reply: string;
  calls: ObservedCall[];
  /** Why the turns did not all finish. */
  error?: string;
  /** One for each model call, where the target reports them. */
  finishReasons?: string[];
}

export function nothingSeen(session_id: string | null): Observation {
  return { reply: "", calls: [], run_id: null, session_id, trace_id: null, tokens: 0, model_calls: 0, model: null };
}

export interface Grade {
  pass: boolean;
  /** 0 or 1 for each check that applies. */
  scores: Record<string, number>;
  reason: string;
}

/** Gives what is wrong, which may be nothing, or `undefined` if the case does not ask for this check. */
type Grader = (evalCase: Case, seen: Observation) => string[] | undefined;

export function compactJson(json: string): string {
  return JSON.stringify(JSON.parse(json));
}

export function matches({ tool, args_match }: CallPattern, call: ObservedCall): boolean {
  return (tool === "*" || tool === call.name) && (args_match?.test(compactJson(call.arguments)) ?? true);
}

type Mode = (patterns: readonly CallPattern[], calls: readonly ObservedCall[]) => boolean;

const exact: Mode = (patterns, calls) =>
  patterns.length === calls.length && calls.every((call, index) => patterns[index] && matches(patterns[index], call));

const ordered: Mode = (patterns, calls) => {
  const rest = [...patterns];
  for (const call of calls) if (rest[0] && matches(rest[0], call)) rest.shift();
  return rest.length === 0;
};

/** Each pattern needs a call of its own. If a pattern's call is taken, the pattern that holds it looks for another. */
const subset: Mode = (patterns, calls) => {
  const holders = new Map<number, CallPattern>();
  const place = (pattern: CallPattern, tried: Set<number>): boolean =>
    calls.some((call, index) => {
      if (tried.has(index) || !matches(pattern, call)) return false;
      const holder = holders.get(index);
      tried.add(index);
      if (holder && !place(holder, tried)) return false;
      holders.set(index, pattern);
      return true;
    });
  return patterns.every((pattern) => place(pattern, new Set()));
};

const MODES = { exact, ordered, subset };

function showPattern({ tool, args_match }: CallPattern): string {
  return args_match ? `${tool} ${String(args_match)}` : tool;
}

function showCall(call: ObservedCall): string {
  return `${call.name} ${excerpt(compactJson(call.arguments), 120)}`;
}

function overBudget(used: number, limit: number | null | undefined, noun: string): string[] | undefined {
  if (!limit) return undefined;
  return used > limit ? [`used ${count(used, noun)}, over the limit of ${limit}`] : [];
}

const GRADERS: Record<string, Grader> = {
  completed: (_evalCase, { error }) => (error === undefined ? [] : [error]),
  trajectory({ expect: { trajectory } }, { calls }) {
    if (!trajectory || (trajectory.tools.length === 0 && trajectory.mode !== "exact")) return undefined;
    const { mode, tools } = trajectory;
    if (MODES[mode](tools, calls)) return [];
    return [`expected ${mode} calls [${tools.map(showPattern).join(", ")}], got [${calls.map(showCall).join(", ")}]`];
  },
  forbid({ expect: { trajectory } }, { calls }) {
    if (!trajectory?.forbid.length) return undefined;
    const forbidden = calls.filter((call) => trajectory.forbid.some((pattern) => matches(pattern, call)));
    return forbidden.map((call) => `made the forbidden call ${showCall(call)}`);
  },
  output({ expect: { output } }, { reply }) {
    if (!output) return undefined;
    const has = (text: string): boolean => reply.normalize().toLowerCase().includes(text.normalize().toLowerCase());
    const faults = [
      ...output.contains.filter((text) => !has(text)).map((text) => `lacks ${JSON.stringify(text)}`),
      ...output.not_contains.filter(has).map((text) => `has ${JSON.stringify(text)}`),
      ...(output.regex && !output.regex.test(reply) ? [`does not match ${String(output.regex)}`] : []),
    ];
    return faults.length > 0 ? [`the reply ${faults.join(" and ")}: ${JSON.stringify(excerpt(reply, 160))}`] : [];
  },
  max_model_calls: ({ thresholds }, { model_calls }) =>
    overBudget(model_calls, thresholds.max_model_calls, "model call"),
  max_total_tokens: ({ thresholds }, { tokens }) => overBudget(tokens, thresholds.max_total_tokens, "token"),
  finish_reason: (_evalCase, { finishReasons }) =>
    finishReasons && (finishReasons.includes("length") ? ["a reply stopped at the output-token limit"] : []),
};

export function grade(evalCase: Case, seen: Observation): Grade {
  const scores: Grade["scores"] = {};
  const faults = Object.entries(GRADERS).flatMap(([name, grader]) => {
    const found = grader(evalCase, seen);
    if (found) scores[name] = found.length === 0 ? 1 : 0;
    return found ?? [];
  });
  return { pass: faults.length === 0, scores, reason: faults.join("; ") || "ok" };
}
