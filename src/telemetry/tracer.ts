import type { Scrub } from "./scrub.ts";

export type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface Span {
  /** The W3C `traceparent` that makes another span this one's child. */
  readonly traceparent: string;
  set(attributes: Attributes): void;
  /** `message` is always exported, so it must not quote a user, a model or a tool unless `capturesContent`. */
  fail(type: string, message: string): void;
  end(): void;
}

interface SpanOptions {
  parent?: string | null;
  /** The trace to be in when there is no parent. A new one unless given. */
  traceId?: string;
  kind?: "internal" | "server" | "client";
  attributes?: Attributes;
}

/** Absent when no sink is set, so that `tracer?.start(…)` costs nothing. */
export interface Tracer {
  /** Whether the operator asked for prompts, replies and tool data on spans. */
  readonly capturesContent: boolean;
  /** Every span's text goes through this. Call it yourself before you clip, since a cut can halve a secret. */
  readonly scrub: Scrub;
  start(name: string, options: SpanOptions): Span;
}

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}(?:$|(?<!^00.*)-)/;

/** A malformed header names no parent. */
export function parseTraceparent(header: string | null | undefined): { traceId: string; spanId: string } | undefined {
  const [, traceId, spanId] = TRACEPARENT.exec(header ?? "") ?? [];
  return traceId && spanId ? { traceId, spanId } : undefined;
}

/** Without a caller's trace, a run's own id is its trace id, so that a process that resumes the run finds the same trace. */
export function traceIdOfRun(runId: string, traceparent: string | null): string {
  return parseTraceparent(traceparent)?.traceId ?? runId.replaceAll("-", "");
}
