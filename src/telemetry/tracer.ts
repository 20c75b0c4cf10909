export type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface Span {
  /** The W3C `traceparent` that makes another span this one's child. */
  readonly traceparent: string;
  set(attributes: Attributes): void;
  fail(type: string, message: string): void;
  end(): void;
}

export interface SpanOptions {
  parent?: string | null;
  kind?: "internal" | "server" | "client";
  attributes?: Attributes;
}

/** Absent when no sink is set, so that `tracer?.start(…)` costs nothing. */
export interface Tracer {
  /** Whether the operator asked for prompts, replies and tool data on spans. */
  readonly capturesContent: boolean;
  start(name: string, options: SpanOptions): Span;
}
