import type { Config } from "../config.ts";
import { createLog, type Log, stderrWriter } from "./log.ts";
import { scrubber } from "./scrub.ts";
import type { Tracer } from "./tracer.ts";

/** How logs and `athena status` call a process: the command of a long-running one, and otherwise `cli`. */
export type Role = string;

export interface Telemetry {
  log: Log;
  tracer: Tracer | undefined;
  /** Exports what is still buffered. */
  close(): Promise<void>;
}

/** Laid over the settings, these leave only stderr. */
export const NO_SINKS = {
  ATHENA_TELEMETRY_DIR: undefined,
  OTEL_EXPORTER_OTLP_ENDPOINT: undefined,
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: undefined,
  OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: undefined,
};

export function hasCollector(config: Config): boolean {
  return Boolean(
    config.OTEL_EXPORTER_OTLP_ENDPOINT ??
      config.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ??
      config.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT,
  );
}

export function hasSink(config: Config): boolean {
  return config.ATHENA_TELEMETRY_DIR !== undefined || hasCollector(config);
}

/** With no sink set, none of OpenTelemetry is loaded. */
export async function openTelemetry(config: Config, role: Role): Promise<Telemetry> {
  const directory = config.ATHENA_TELEMETRY_DIR;
  const sinks = [
    ...(directory
      ? [(await import("./files.ts")).fileSink(directory, role, config.ATHENA_TELEMETRY_RETENTION_DAYS)]
      : []),
    ...(hasCollector(config) ? [(await import("./otlp.ts")).otlpSink(config)] : []),
  ];
  const scrub = scrubber([...config.secrets, ...sinks.flatMap(({ secrets = [] }) => secrets)]);
  const stderr = stderrWriter({
    filter: config.ATHENA_LOG ?? config.RUST_LOG ?? (role === "cli" ? "warn" : "info"),
    scrub,
    style: role === "cli" ? "terminal" : "service",
  });
  const plainLog = createLog(stderr);
  if (sinks.length === 0) return { log: plainLog, tracer: undefined, close: () => Promise.resolve() };
  const { tracer, exportLog, close } = (await import("./pipeline.ts")).openPipeline(config, sinks, scrub, plainLog);
  return { log: createLog(stderr, exportLog), tracer, close };
}
