// `Tracer` on OpenTelemetry's SDK. Parents are passed by hand, so no async context is tracked.
import { type Context, ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from "@opentelemetry/api";
import { RandomIdGenerator, TracerProvider, type TracerProviderOptions } from "@opentelemetry/sdk-trace";
import { head } from "../base/text.ts";
import type { Scrub } from "./scrub.ts";
import { type Attributes, parseTraceparent, type Tracer } from "./tracer.ts";

export const SCOPE = "athena";

const KINDS = { internal: SpanKind.INTERNAL, server: SpanKind.SERVER, client: SpanKind.CLIENT };
const MAX_NAME_BYTES = 256;
const MAX_STATUS_BYTES = 1024;
const MAX_VALUE_BYTES = 128 * 1024;

/** A caller's choice not to sample is ignored: the reports count on every span. */
export function contextOf(traceparent: string | null | undefined): Context {
  const parent = parseTraceparent(traceparent);
  return parent ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, traceFlags: TraceFlags.SAMPLED }) : ROOT_CONTEXT;
}

export function scrubbed(attributes: Attributes, scrub: Scrub): Attributes {
  const clean: Attributes = {};
  for (const name in attributes) {
    const value = attributes[name];
    if (typeof value === "string") clean[name] = head(scrub(value), MAX_VALUE_BYTES);
    else if (value !== undefined) clean[name] = Array.isArray(value) ? value.map(scrub) : value;
  }
  return clean;
}

export function sdkTracer(options: TracerProviderOptions, traits: Omit<Tracer, "start">): Tracer {
  const { scrub } = traits;
  const random = new RandomIdGenerator();
  // The SDK has no option for a root span's trace id, so `start` hands it over through the id generator.
  let chosenTraceId: string | undefined;
  const idGenerator = {
    generateTraceId: () => chosenTraceId ?? random.generateTraceId(),
    generateSpanId: () => random.generateSpanId(),
  };
  const tracer = new TracerProvider({ ...options, idGenerator }).getTracer(SCOPE);
  return {
    ...traits,
    start(name, { parent, traceId, kind = "internal", attributes = {} }) {
      chosenTraceId = traceId;
      const span = tracer.startSpan(head(scrub(name), MAX_NAME_BYTES), { kind: KINDS[kind] }, contextOf(parent));
      const set = (more: Attributes): void => void span.setAttributes(scrubbed(more, scrub));
      const ids = span.spanContext();
      set(attributes);
      return {
        traceparent: `00-${ids.traceId}-${ids.spanId}-01`,
        set,
        fail(type, message) {
          set({ "error.type": type });
          span.setStatus({ code: SpanStatusCode.ERROR, message: head(scrub(message), MAX_STATUS_BYTES) });
        },
        end: () => span.end(),
      };
    },
  };
}
