import { OTLPLogExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { invalid } from "../base/errors.ts";
import type { Config } from "../config.ts";
import type { Sink } from "./pipeline.ts";

/** A shorter word, such as `Basic` or an organisation's name, is no credential. */
const MIN_CREDENTIAL_LENGTH = 8;

/** Reads `name=value,name=value`, with values URL-encoded. A malformed pair is refused, since dropping it would show only as a 401. */
export function parseHeaders(list: string): Record<string, string> {
  const pairs = list.split(",").filter((pair) => pair.trim() !== "");
  return Object.fromEntries(
    pairs.map((pair, index) => {
      const [, name, value] = /^\s*([\w.-]+)\s*=\s*(\S.*?)\s*$/.exec(pair) ?? [];
      const decoded = value?.replace(/%([\da-f]{2})/gi, (_escape, hex: string) =>
        Buffer.from(hex, "hex").toString("latin1"),
      );
      if (!name || !decoded || /\p{Cc}/u.test(decoded))
        throw invalid(`OTEL_EXPORTER_OTLP_HEADERS: header ${index + 1} must be written name=value, on one line`);
      return [name, decoded];
    }),
  );
}

/** The exporters read the environment themselves, but not Athena's settings file, so its settings are passed to them. */
export function otlpSink(config: Config): Sink {
  const base = config.OTEL_EXPORTER_OTLP_ENDPOINT;
  const tracesUrl = config.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? (base && `${base}/v1/traces`);
  const logsUrl = config.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT ?? (base && `${base}/v1/logs`);
  const headers = parseHeaders(config.OTEL_EXPORTER_OTLP_HEADERS ?? "");
  const shared = { headers, timeoutMillis: config.OTEL_EXPORTER_OTLP_TIMEOUT };
  return {
    name: "the collector",
    spans: tracesUrl ? new OTLPTraceExporter({ ...shared, url: tracesUrl }) : undefined,
    logs: logsUrl ? new OTLPLogExporter({ ...shared, url: logsUrl }) : undefined,
    secrets: Object.entries(headers)
      .flatMap(([name, value]) => (/auth|key|token|secret|team/i.test(name) ? value.split(" ") : []))
      .filter((word) => word.length >= MIN_CREDENTIAL_LENGTH),
  };
}
