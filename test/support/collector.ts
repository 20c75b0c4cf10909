// An OTLP/HTTP receiver on loopback. It decodes with code generated from OpenTelemetry's own .proto files.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import definitions from "otlp-definitions/build/src/generated/root.js";
import { defer } from "./cleanup.ts";

const { trace, logs } = definitions.opentelemetry.proto.collector;

function decode(type, bytes) {
  return type.toObject(type.decode(bytes), { longs: String, arrays: true });
}

function valueOf({ stringValue, boolValue, intValue, doubleValue, arrayValue }) {
  return arrayValue?.values.map(valueOf) ?? stringValue ?? boolValue ?? doubleValue ?? Number(intValue);
}

function fieldsOf(attributes) {
  return Object.fromEntries(attributes.map(({ key, value }) => [key, valueOf(value)]));
}

function plain(item, resource) {
  const hex = (bytes) => (bytes?.length ? Buffer.from(bytes).toString("hex") : undefined);
  return {
    ...item,
    traceId: hex(item.traceId),
    spanId: hex(item.spanId),
    parentSpanId: hex(item.parentSpanId),
    body: item.body?.stringValue,
    attributes: fieldsOf(item.attributes),
    resource: fieldsOf(resource.attributes),
  };
}

/** `answer` replaces the 200, to play a collector that is failing or hangs. */
export function fakeCollector({ answer = () => new Response(null) } = {}) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      requests.push({ path: new URL(request.url).pathname, headers: request.headers, bytes: await request.bytes() });
      return answer();
    },
  });
  defer(() => void server.stop(true));
  const bodies = (signal, type) =>
    requests.filter(({ path }) => path.endsWith(signal)).map(({ bytes }) => decode(type, bytes));
  return {
    url: server.url.origin,
    requests,
    stop: () => server.stop(true),
    spans: () =>
      bodies("traces", trace.v1.ExportTraceServiceRequest)
        .flatMap((body) => body.resourceSpans)
        .flatMap(({ resource, scopeSpans }) =>
          scopeSpans.flatMap((scope) => scope.spans.map((span) => plain(span, resource))),
        ),
    logs: () =>
      bodies("logs", logs.v1.ExportLogsServiceRequest)
        .flatMap((body) => body.resourceLogs)
        .flatMap(({ resource, scopeLogs }) =>
          scopeLogs.flatMap((scope) => scope.logRecords.map((log) => plain(log, resource))),
        ),
  };
}

/** The text of a folder's daily files of one signal. */
export function dailyText(directory, signal) {
  const files = readdirSync(directory).filter((name) => name.startsWith(signal));
  return files.map((name) => readFileSync(join(directory, name), "utf8")).join("");
}

export function dailyLines(directory, signal) {
  return Bun.JSONL.parse(dailyText(directory, signal));
}
