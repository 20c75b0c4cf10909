// The daily JSON Lines files. docs/telemetry.md lists their fields.
import { appendFile, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { HrTime } from "@opentelemetry/api";
import { ExportResultCode } from "@opentelemetry/core";
import type { ReadableLogRecord } from "@opentelemetry/sdk-logs";
import type { ReadableSpan } from "@opentelemetry/sdk-trace";
import { dailyFileName, dayOf, parseDailyFileName, type Signal, startOfLast } from "./file-names.ts";
import type { Exporter, Sink } from "./pipeline.ts";

const KINDS = ["internal", "server", "client", "producer", "consumer"];
const STATUSES = ["unset", "ok", "error"];

/** As digits, since a time in nanoseconds is past what a number holds exactly. */
function nanoseconds([seconds, nanos]: HrTime): string {
  return `${seconds}${String(nanos).padStart(9, "0")}`;
}

/** A list becomes its JSON, so that each attribute fits a column. */
function flat(attributes: object): object {
  const entries = Object.entries(attributes);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, Array.isArray(value) ? JSON.stringify(value) : value]),
  );
}

function spanLine(span: ReadableSpan): string {
  const { traceId, spanId } = span.spanContext();
  const rest = JSON.stringify({
    trace_id: traceId,
    span_id: spanId,
    parent_span_id: span.parentSpanContext?.spanId ?? null,
    name: span.name,
    kind: KINDS[span.kind],
    duration_ms: (span.duration[0] * 1e9 + span.duration[1]) / 1e6,
    status: STATUSES[span.status.code],
    status_message: span.status.message ?? null,
    attributes: flat(span.attributes),
    events: [],
    scope: span.instrumentationScope.name,
    resource: span.resource.attributes,
  });
  return `{"start_unix_nano":${nanoseconds(span.startTime)},"end_unix_nano":${nanoseconds(span.endTime)},${rest.slice(1)}\n`;
}

function logLine(record: ReadableLogRecord): string {
  const rest = JSON.stringify({
    severity: record.severityText,
    severity_number: record.severityNumber,
    target: record.instrumentationScope.name,
    body: record.body,
    trace_id: record.spanContext?.traceId ?? null,
    span_id: record.spanContext?.spanId ?? null,
    attributes: record.attributes,
    scope: record.instrumentationScope.name,
    resource: record.resource.attributes,
  });
  return `{"time_unix_nano":${nanoseconds(record.hrTime)},${rest.slice(1)}\n`;
}

async function prune(directory: string, firstKept: string): Promise<void> {
  const expired = (await readdir(directory)).filter((name) => (parseDailyFileName(name)?.day ?? firstKept) < firstKept);
  await Promise.allSettled(expired.map((name) => rm(join(directory, name))));
}

/** A batch is one append to the file of the UTC day on which it is written. The day's first write prunes. */
export function fileSink(directory: string, role: string, retentionDays: number): Sink {
  let prunedOn: string | undefined;
  const write = async (signal: Signal, lines: string): Promise<void> => {
    const now = Date.now();
    const day = dayOf(now);
    await mkdir(directory, { recursive: true, mode: 0o750 });
    if (prunedOn !== day) {
      prunedOn = day;
      // Pruning comes first, since it may free the space that the write needs. If it fails, the batch is still written.
      await Promise.allSettled([prune(directory, dayOf(startOfLast(retentionDays, now)))]);
    }
    await appendFile(join(directory, dailyFileName(signal, role, day)), lines, { mode: 0o640 });
  };
  const exporter = <Item>(signal: Signal, lineOf: (item: Item) => string): Exporter<Item> => {
    let written = Promise.resolve();
    return {
      export(batch, done) {
        written = written
          .then(() => write(signal, batch.map(lineOf).join("")))
          .then(
            () => done({ code: ExportResultCode.SUCCESS }),
            (error: Error) => done({ code: ExportResultCode.FAILED, error }),
          );
      },
      shutdown: () => written,
    };
  };
  return { name: directory, spans: exporter("traces", spanLine), logs: exporter("logs", logLine) };
}
