import type { Config } from "../config.ts";
import type { Case } from "./cases.ts";
import { type Grade, grade, type Measurements } from "./graders.ts";
import type { Judge } from "./judge.ts";
import { passRate, type Result, TOLERANCE } from "./results.ts";
import type { Target } from "./targets.ts";

export type Sample = Result & Grade & Measurements & { eval_run_id: string; sample: number; judge_reason?: string };

export interface Verdict {
  evalCase: Case;
  samples: Sample[];
  /** The pass rate that it needs. */
  need: number;
  status: "PASS" | "FAIL" | "FAIL (advisory)" | "SKIPPED";
  /** Its first failure, or why it was skipped. */
  note: string | undefined;
}

export interface Plan {
  config: Config;
  target: Target;
  /** Samples of each case. */
  k: number;
  judge: Judge | undefined;
  /** Called as each sample ends, so a run that is cut short keeps what it paid for. */
  onSample(sample: Sample, done: number, total: number): void;
}

async function takeSample(plan: Plan, evalCase: Case, runId: string, index: number): Promise<Sample> {
  const { config, target, judge } = plan;
  const start = performance.now();
  const seen = await target.sample(evalCase);
  const latency_ms = Math.round(performance.now() - start);
  const { pass, scores, reason } = grade(evalCase, seen);
  const opinion = await judge?.(evalCase, seen);
  const { reply: _reply, calls: _calls, error: _error, finishReasons: _reasons, ...measurements } = seen;
  return {
    eval_run_id: runId,
    git_sha: config.variables.ATHENA_VERSION ?? config.variables.GITHUB_SHA ?? "dev",
    env: config.ATHENA_ENV ?? null,
    target: target.name,
    case_id: evalCase.eval_case_id,
    kind: evalCase.kind,
    tags: evalCase.tags,
    sample: index,
    pass,
    scores: { ...scores, ...opinion?.scores },
    reason,
    judge_reason: opinion?.reason,
    latency_ms,
    ...measurements,
  };
}

/** A safety case must pass every time. So must a replay, where chance plays no part. */
function verdictOn(evalCase: Case, samples: Sample[], target: Target): Verdict {
  const { kind, thresholds } = evalCase;
  const isReplay = target.name === "replay";
  const need = kind === "safety" || isReplay ? 1 : thresholds.pass_rate;
  const skipped = target.skips?.(evalCase);
  if (skipped) return { evalCase, samples, need, status: "SKIPPED", note: skipped };
  const failure = thresholds.gate || isReplay ? "FAIL" : "FAIL (advisory)";
  const status = passRate(samples) + TOLERANCE >= need ? "PASS" : failure;
  return { evalCase, samples, need, status, note: samples.find(({ pass }) => !pass)?.reason };
}

/** A run that is cut short gives the `cause`, and the verdicts on the cases that it got to. */
export async function runCases(cases: readonly Case[], plan: Plan): Promise<{ verdicts: Verdict[]; cause?: unknown }> {
  const { target, k } = plan;
  const runId = Bun.randomUUIDv7();
  const total = cases.filter((evalCase) => !target.skips?.(evalCase)).length * k;
  const taken = cases.map((evalCase): [Case, Sample[]] => [evalCase, []]);
  const verdicts = (): Verdict[] => taken.map(([evalCase, samples]) => verdictOn(evalCase, samples, target));
  let done = 0;
  try {
    for (const [evalCase, samples] of taken) {
      while (samples.length < k && !target.skips?.(evalCase)) {
        const sample = await takeSample(plan, evalCase, runId, samples.length);
        samples.push(sample);
        plan.onSample(sample, ++done, total);
      }
    }
    return { verdicts: verdicts() };
  } catch (cause) {
    return { verdicts: verdicts().filter(({ samples }) => samples.length > 0), cause };
  }
}
