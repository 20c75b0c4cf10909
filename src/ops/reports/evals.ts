import { groupsOf, percentile } from "../../base/statistics.ts";
import { passRate, type Result } from "../../evals/results.ts";

export interface EvalReport {
  commits: Array<Pick<Result, "git_sha" | "env" | "target"> & { samples: number; pass_rate: number; p95_ms: number }>;
  cases: Array<{ case_id: string; samples: number; pass_rate: number; all_passed: boolean }>;
}

/** Targets are kept apart, since a replay's rate says nothing about a model. */
export function evalReport(results: readonly Result[]): EvalReport {
  return {
    commits: groupsOf(results, ({ git_sha, env, target }) => ({ git_sha, env, target })).map(([key, group]) => ({
      ...key,
      samples: group.length,
      pass_rate: passRate(group),
      p95_ms: percentile(
        group.map(({ latency_ms }) => latency_ms),
        0.95,
      ),
    })),
    cases: groupsOf(results, ({ case_id }) => ({ case_id })).map(([key, group]) => ({
      ...key,
      samples: group.length,
      pass_rate: passRate(group),
      all_passed: group.every(({ pass }) => pass),
    })),
  };
}
