import { groupsOf, percentile } from "../../base/statistics.ts";
import { passRate, type Result } from "../../evals/results.ts";

export interface EvalReport {
  commits: Array<
    Pick<Result, "git_sha" | "env" | "target" | "model"> & { samples: number; pass_rate: number; p95_ms: number }
  >;
  cases: Array<
    Pick<Result, "case_id" | "target" | "model"> & { samples: number; pass_rate: number; all_passed: boolean }
  >;
}

/** Targets and models are kept apart, since the rate of one says nothing about another. */
export function evalReport(results: readonly Result[]): EvalReport {
  return {
    commits: groupsOf(results, ({ git_sha, env, target, model }) => ({ git_sha, env, target, model })).map(
      ([key, group]) => ({
        ...key,
        samples: group.length,
        pass_rate: passRate(group),
        p95_ms: percentile(
          group.map(({ latency_ms }) => latency_ms),
          0.95,
        ),
      }),
    ),
    cases: groupsOf(results, ({ case_id, target, model }) => ({ case_id, target, model })).map(([key, group]) => ({
      ...key,
      samples: group.length,
      pass_rate: passRate(group),
      all_passed: group.every(({ pass }) => pass),
    })),
  };
}
