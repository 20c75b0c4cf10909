// The load check: real turns against a running server, for a fixed time.
import * as v from "valibot";
import { SECOND } from "../base/clock.ts";
import { AthenaError, messageOf } from "../base/errors.ts";
import { amount, wholeText } from "../base/fields.ts";
import { percentile } from "../base/statistics.ts";
import type { ApiClient } from "./api-client.ts";

/** A server that refuses at once is not hammered. */
const PAUSE_AFTER_ERROR_MS = 200;
/** Each session is sent these in turn, and then a new one is opened. */
const PROMPTS = [
  "Reply with the one word: ready",
  "Name a colour, in one word.",
  "Use the add tool to add 19 and 23.",
  "Which is the largest planet? One word.",
  "Say goodbye in three words.",
];

const Share = v.pipe(v.string(), v.regex(/^\d*\.?\d+$/, "must be a share such as 0.05"), v.transform(Number));

/** The options of `athena bench`. */
export const Load = v.object({
  concurrency: wholeText(1, 1000),
  "duration-secs": wholeText(1, 86_400),
  "max-p95-ms": wholeText(0, 3_600_000),
  "max-error-rate": v.pipe(Share, amount(0, 1)),
});
type Load = v.InferOutput<typeof Load>;

/** A turn in flight when the time is up is waited for, and counts. */
export async function runBench(api: ApiClient, load: Load): Promise<{ pass: boolean } & Record<string, unknown>> {
  const {
    concurrency,
    "duration-secs": duration_secs,
    "max-p95-ms": max_p95_ms,
    "max-error-rate": max_error_rate,
  } = load;
  const deadline = performance.now() + duration_secs * SECOND;
  const tokens = { input: 0, output: 0 };
  /** Of the turns that succeeded. */
  const latencies: number[] = [];
  let [requests, errors] = [0, 0];
  let first_error: string | null = null;

  const keepSending = async (): Promise<void> => {
    let session: { id: string; turns: number } | undefined;
    while (performance.now() < deadline) {
      const start = performance.now();
      requests++;
      try {
        if (!session || session.turns === PROMPTS.length) {
          session = { id: await api.createSession("bench"), turns: 0 };
          continue;
        }
        const { run } = await api.say(session.id, PROMPTS[session.turns++] ?? "");
        tokens.input += run.input_tokens;
        tokens.output += run.output_tokens;
        if (run.status !== "ok") throw new Error(`a run ended as ${run.status}`);
        latencies.push(Math.round(performance.now() - start));
      } catch (error) {
        errors++;
        first_error ??= messageOf(error);
        if (error instanceof AthenaError && error.code === "unauthorized") return;
        await Bun.sleep(PAUSE_AFTER_ERROR_MS);
      }
    }
  };
  await Promise.all(Array.from({ length: concurrency }, keepSending));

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
    first_error,
  };
}
