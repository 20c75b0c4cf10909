// The load check: real turns against a running server, for a fixed time.
import { SECOND } from "../base/clock.ts";
import { AthenaError, messageOf } from "../base/errors.ts";
import { percentile } from "../base/statistics.ts";
import type { ApiClient } from "./api-client.ts";

const TURNS_PER_SESSION = 5;
/** A server that refuses at once is not hammered. */
const PAUSE_AFTER_ERROR_MS = 200;
const PROMPTS = [
  "Reply with the one word: ready",
  "Name a colour, in one word.",
  "Use the add tool to add 19 and 23.",
  "Which is the largest planet? One word.",
  "Say goodbye in three words.",
];

export interface Load {
  concurrency: number;
  duration_secs: number;
  max_p95_ms: number;
  max_error_rate: number;
}

interface Tally {
  requests: number;
  errors: number;
  firstError: string | null;
  /** Of the turns that succeeded. */
  latencies: number[];
  tokens: { input: number; output: number };
}

async function work(api: ApiClient, deadline: number, tally: Tally): Promise<void> {
  let session: { id: string; turns: number } | undefined;
  while (performance.now() < deadline) {
    const start = performance.now();
    tally.requests++;
    try {
      if (!session || session.turns === TURNS_PER_SESSION) {
        session = { id: await api.createSession("bench"), turns: 0 };
        continue;
      }
      const { run } = await api.say(session.id, PROMPTS[session.turns++] ?? "");
      tally.tokens.input += run.input_tokens;
      tally.tokens.output += run.output_tokens;
      if (run.status !== "ok") throw new Error(`a run ended as ${run.status}`);
      tally.latencies.push(Math.round(performance.now() - start));
    } catch (error) {
      tally.errors++;
      tally.firstError ??= messageOf(error);
      if (error instanceof AthenaError && error.code === "unauthorized") return;
      await Bun.sleep(PAUSE_AFTER_ERROR_MS);
    }
  }
}

/** A turn in flight when the time is up is waited for, and counts. */
export async function runBench(api: ApiClient, load: Load): Promise<{ pass: boolean } & Record<string, unknown>> {
  const { concurrency, duration_secs, max_p95_ms, max_error_rate } = load;
  const tally: Tally = { requests: 0, errors: 0, firstError: null, latencies: [], tokens: { input: 0, output: 0 } };
  const deadline = performance.now() + duration_secs * SECOND;
  await Promise.all(Array.from({ length: concurrency }, () => work(api, deadline, tally)));
  const { requests, errors, latencies, tokens } = tally;
  const error_rate = errors / requests;
  const p95 = percentile(latencies, 0.95);
  const failures = [
    latencies.length === 0 && "no turn succeeded",
    p95 > max_p95_ms && `the p95 of ${p95} ms is over ${max_p95_ms} ms`,
    error_rate > max_error_rate && `the error rate of ${error_rate.toFixed(3)} is over ${max_error_rate}`,
  ].filter(Boolean);
  return {
    url: api.url,
    concurrency,
    duration_secs,
    requests,
    errors,
    error_rate,
    turns: latencies.length,
    latency_ms: { p50: percentile(latencies, 0.5), p95, max: percentile(latencies, 1) },
    tokens: { ...tokens, total: tokens.input + tokens.output },
    max_p95_ms,
    max_error_rate,
    pass: failures.length === 0,
    failures,
    first_error: tally.firstError,
  };
}
