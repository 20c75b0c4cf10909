import { count, excerpt } from "../base/text.ts";
import type { CallPattern, Case } from "./cases.ts";

export interface ObservedCall {
  name: string;
  /** JSON. */
  arguments: string;
}

/** What a target saw of one sample. */
export interface Observation {
  /** The last turn's. */
  reply: string;
  calls: ObservedCall[];
  /** Why the turns did not all finish. */
  error?: string;
  modelCalls: number;
  tokens: number;
  /** One for each model call, where the target reports them. */
  finishReasons?: string[];
  model?: string;
  runId?: string;
  sessionId?: string;
  traceId?: string;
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

/** A call satisfies one pattern only, so a loose pattern gives up a call that a stricter one needs. */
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
  max_model_calls: ({ thresholds }, { modelCalls }) => overBudget(modelCalls, thresholds.max_model_calls, "model call"),
  max_total_tokens: ({ thresholds }, { tokens }) => overBudget(tokens, thresholds.max_total_tokens, "token"),
  finish_reason: (_evalCase, { finishReasons }) =>
    finishReasons && (finishReasons.includes("length") ? ["a reply stopped at the output-token limit"] : []),
};

export function grade(evalCase: Case, seen: Observation): Grade {
  const applied = Object.entries(GRADERS).flatMap(([name, grader]) => {
    const faults = grader(evalCase, seen);
    return faults ? { name, faults } : [];
  });
  const faults = applied.flatMap((check) => check.faults);
  return {
    pass: faults.length === 0,
    scores: Object.fromEntries(applied.map((check) => [check.name, check.faults.length === 0 ? 1 : 0])),
    reason: faults.join("; ") || "ok",
  };
}
