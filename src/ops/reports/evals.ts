import { groupsOf, percentile } from "../../base/statistics.ts";
import { passRate, type Result } from "../../evals/results.ts";

type Score = { samples: number; pass_rate: number };

export interface EvalReport {
  commits: Array<Pick<Result, "git_sha" | "env" | "target" | "model"> & Score & { p95_ms: number }>;
  cases: Array<Pick<Result, "case_id" | "target" | "model"> & Score & { all_passed: boolean }>;
}

function scoreOf(group: readonly Result[]): Score {
  return { samples: group.length, pass_rate: passRate(group) };
}

/** Targets and models are kept apart, since the rate of one says nothing about another. */
export function evalReport(results: readonly Result[]): EvalReport {
  const commits = groupsOf(results, ({ git_sha, env, target, model }) => ({ git_sha, env, target, model }));
  const cases = groupsOf(results, ({ case_id, target, model }) => ({ case_id, target, model }));
  return {
    commits: commits.map(([key, group]) => {
      const times = group.map(({ latency_ms }) => latency_ms);
      return { ...key, ...scoreOf(group), p95_ms: percentile(times, 0.95) };
    }),
    cases: cases.map(([key, group]) => ({ ...key, ...scoreOf(group), all_passed: group.every(({ pass }) => pass) })),
  };
}
