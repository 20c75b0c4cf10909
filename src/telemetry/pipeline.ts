// From spans and log lines to the sinks, in batches and off the turn's path.
import { SeverityNumber } from "@opentelemetry/api";
import { type ExportResult, ExportResultCode } from "@opentelemetry/core";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchLogRecordProcessor, LoggerProvider, type ReadableLogRecord } from "@opentelemetry/sdk-logs";
import { BatchSpanProcessor, type ReadableSpan } from "@opentelemetry/sdk-trace";
import { SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { Config } from "../config.ts";
import type { Log, LogWriter } from "./log.ts";
import type { Scrub } from "./scrub.ts";
import { contextOf, SCOPE, scrubbed, sdkTracer } from "./sdk-tracer.ts";
import type { Tracer } from "./tracer.ts";

export interface Exporter<Item> {
  export(batch: Item[], done: (result: ExportResult) => void): void;
  /** Resolves once the batches under way are through. */
  shutdown(): Promise<void>;
}

export interface Sink {
  name: string;
  spans: Exporter<ReadableSpan> | undefined;
  logs: Exporter<ReadableLogRecord> | undefined;
  /** The sink's credentials as it sends them, so that they can be scrubbed too. */
  secrets?: readonly string[];
}

interface Pipeline {
  tracer: Tracer;
  exportLog: LogWriter;
  close(): Promise<void>;
}

const EXIT_WAIT_MS = 1.5 * SECOND;
const SEVERITY = { info: SeverityNumber.INFO, warn: SeverityNumber.WARN, error: SeverityNumber.ERROR };
/** Each sink has its own queue, and drops what does not fit. Spans with content are a hundred times the size. */
const BATCHES = { maxQueueSize: 4096, maxExportBatchSize: 512, scheduledDelayMillis: SECOND };
const CONTENT_BATCHES = { ...BATCHES, maxQueueSize: 512, maxExportBatchSize: 32 };

type Flushable<Item> = Exporter<Item> & { forceFlush(): Promise<void> };

/** Says once that a sink is failing, and again only after it has worked. */
function watched<Item>(exporter: Exporter<Item>, what: string, log: Log): Flushable<Item> {
  let failing = false;
  return {
    export: (batch, done) =>
      exporter.export(batch, (result) => {
        const failed = result.code === ExportResultCode.FAILED;
        if (failed && !failing) log.warn(`cannot export ${what}: ${messageOf(result.error)}`);
        failing = failed;
        done(result);
      }),
    forceFlush: () => Promise.resolve(),
    shutdown: () => exporter.shutdown(),
  };
}

/** `stderr` is a log that is not itself exported. */
export function openPipeline(config: Config, sinks: readonly Sink[], scrub: Scrub, stderr: Log): Pipeline {
  const capturesContent = /true|span|event/.test(config.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT);
  const batches = capturesContent ? CONTENT_BATCHES : BATCHES;
  const resource = resourceFromAttributes({
    "service.name": config.OTEL_SERVICE_NAME,
    "service.version": config.ATHENA_VERSION,
    ...(config.ATHENA_ENV && { "deployment.environment.name": config.ATHENA_ENV }),
  });
  const spanProcessors = sinks.flatMap(({ name, spans }) =>
    spans ? new BatchSpanProcessor({ exporter: watched(spans, `spans to ${name}`, stderr), ...batches }) : [],
  );
  const processors = sinks.flatMap(({ name, logs }) =>
    logs ? new BatchLogRecordProcessor({ exporter: watched(logs, `logs to ${name}`, stderr), ...BATCHES }) : [],
  );
  const logger = new LoggerProvider({ resource, processors }).getLogger(SCOPE);
  return {
    tracer: sdkTracer({ resource, spanProcessors }, { capturesContent, scrub }),
    exportLog(level, message, { traceparent, ...fields }) {
      if (level === "debug") return;
      logger.emit({
        severityText: level.toUpperCase(),
        severityNumber: SEVERITY[level],
        body: scrub(message),
        attributes: scrubbed(fields, scrub),
        context: contextOf(traceparent?.toString()),
      });
    },
    async close() {
      // Each sink is shut down by itself, so that a dead collector does not keep the files from being finished.
      const flushed = Promise.allSettled([...spanProcessors, ...processors].map((processor) => processor.shutdown()));
      const late = Bun.sleep(EXIT_WAIT_MS).then(() => "late");
      if ((await Promise.race([flushed, late])) === "late") stderr.warn("the last telemetry was not exported in time");
    },
  };
}
