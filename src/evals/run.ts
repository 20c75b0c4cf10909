import type { Config } from "../config.ts";
import type { Case } from "./cases.ts";
import { type Grade, grade } from "./graders.ts";
import type { Judge } from "./judge.ts";
import { passRate, type Result, TOLERANCE } from "./results.ts";
import type { Target } from "./targets.ts";

export interface Sample extends Result, Grade {
  eval_run_id: string;
  sample: number;
  judge_reason?: string;
  run_id: string | null;
  session_id: string | null;
  trace_id: string | null;
  tokens: number;
  model_calls: number;
  model: string | null;
}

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

async function takeSample(
  { config, target, judge }: Plan,
  evalCase: Case,
  runId: string,
  index: number,
): Promise<Sample> {
  const start = performance.now();
  const seen = await target.sample(evalCase);
  const latency_ms = Math.round(performance.now() - start);
  const { pass, scores, reason } = grade(evalCase, seen);
  const opinion = await judge?.(evalCase, seen);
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
    run_id: seen.runId ?? null,
    session_id: seen.sessionId ?? null,
    trace_id: seen.traceId ?? null,
    tokens: seen.tokens,
    model_calls: seen.modelCalls,
    latency_ms,
    model: seen.model ?? null,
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
  const playable = cases.filter((evalCase) => !target.skips?.(evalCase));
  const all: Sample[] = [];
  const verdicts = (): Verdict[] => {
    const byCase = Map.groupBy(all, ({ case_id }) => case_id);
    return cases.map((evalCase) => verdictOn(evalCase, byCase.get(evalCase.eval_case_id) ?? [], target));
  };
  try {
    for (const evalCase of playable) {
      for (let index = 0; index < k; index++) {
        const sample = await takeSample(plan, evalCase, runId, index);
        plan.onSample(sample, all.push(sample), playable.length * k);
      }
    }
    return { verdicts: verdicts() };
  } catch (cause) {
    return { verdicts: verdicts().filter(({ samples }) => samples.length > 0), cause };
  }
}
