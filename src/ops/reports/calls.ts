// The reports on tools and on the sandbox, and how their calls are read from telemetry files.
import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as v from "valibot";
import { messageOf, notFound } from "../../base/errors.ts";
import { tryJson } from "../../base/parse.ts";
import { groupsOf, percentile, shareOf } from "../../base/statistics.ts";
import type { Call } from "../../store/reports/calls.ts";
import { dayOf, parseDailyFileName } from "../../telemetry/file-names.ts";

const SAMPLE_ERRORS = 5;

export const TOOL_SPANS = /execute_tool /;
export const SANDBOX_SPANS = /sandbox\.exec|browser\.action/;

const SpanLine = v.object({
  name: v.string(),
  start_unix_nano: v.number(),
  duration_ms: v.number(),
  status: v.string(),
  status_message: v.nullish(v.string()),
  resource: v.object({ "deployment.environment.name": v.nullish(v.string(), null) }),
});

/** `damaged` counts the lines that should have been such a span and could not be read, as after a full disk. */
export async function callsInFiles(
  directory: string,
  names: RegExp,
  since: number,
): Promise<{ calls: Call[]; damaged: number }> {
  const files = await readdir(directory).catch((error: unknown) => {
    throw notFound(`cannot read the telemetry folder: ${messageOf(error)}`);
  });
  const found = { calls: new Array<Call>(), damaged: 0 };
  for (const file of files.sort()) {
    const daily = parseDailyFileName(file);
    if (daily?.signal !== "traces" || daily.day < dayOf(since)) continue;
    for await (const line of createInterface(createReadStream(join(directory, file)))) {
      // Most lines are other spans, and this is far quicker than parsing them.
      if (!names.test(line)) continue;
      const span = tryJson(line);
      if (!v.is(SpanLine, span)) found.damaged++;
      else if (span.name.search(names) === 0 && span.start_unix_nano / 1e6 >= since)
        found.calls.push({
          name: span.name,
          at: span.start_unix_nano / 1e6,
          env: span.resource["deployment.environment.name"] ?? null,
          ms: span.duration_ms,
          error: span.status === "error" ? (span.status_message ?? "") : null,
        });
    }
  }
  return found;
}

export interface ToolRow {
  env: string | null;
  tool: string;
  calls: number;
  p50_ms: number;
  p95_ms: number;
  error_rate: number;
}

export function toolReport(calls: readonly Call[]): ToolRow[] {
  return groupsOf(calls, ({ env, name }) => ({ env, tool: name.replace(TOOL_SPANS, "") })).map(([key, group]) => {
    const times = group.map(({ ms }) => ms);
    const error_rate = shareOf(group, ({ error }) => error !== null);
    return { ...key, calls: group.length, p50_ms: percentile(times, 0.5), p95_ms: percentile(times, 0.95), error_rate };
  });
}

export interface SandboxRow {
  day: string;
  env: string | null;
  calls: number;
  failures: number;
  failure_rate: number;
  sample_errors: string[];
}

export function sandboxReport(calls: readonly Call[]): SandboxRow[] {
  return groupsOf(calls, ({ at, env }) => ({ day: new Date(at).toISOString().slice(0, 10), env })).map(
    ([key, group]) => {
      const errors = group.flatMap(({ name, error }) => (error === null ? [] : `${name}: ${error}`));
      return {
        ...key,
        calls: group.length,
        failures: errors.length,
        failure_rate: errors.length / group.length,
        sample_errors: [...new Set(errors)].slice(0, SAMPLE_ERRORS),
      };
    },
  );
}
