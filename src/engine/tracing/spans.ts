// The engine's spans, named by OpenTelemetry's GenAI conventions. Each function gives nothing when tracing is off.
import { SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Usage } from "../../base/usage.ts";
import { ModelError } from "../../model/errors.ts";
import type { CallOptions, Message, Reply } from "../../model/provider.ts";
import type { ToolCall, ToolEntry } from "../../store/entries.ts";
import { type Attributes, type Span, traceIdOfRun } from "../../telemetry/tracer.ts";
import type { Core } from "../core.ts";
import type { Turn } from "../run/turn.ts";
import { inputMessages, outputMessages, shown } from "./span-content.ts";

/** A provider's or a tool's own words can quote the conversation, so they count as content. */
function fail({ tracer }: Core, span: Span, type: string, plain: string, words: string): void {
  span.fail(type, tracer?.capturesContent ? words : plain);
}

function usageAttributes(
  usage: Omit<Usage, "cache_write_tokens"> & Partial<Usage & { estimated_usd: number | null }>,
): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage.input_tokens,
    "gen_ai.usage.output_tokens": usage.output_tokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cached_input_tokens,
    "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
    "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
    "athena.cost_usd": usage.cost_usd ?? undefined,
    "athena.estimated_usd": usage.estimated_usd ?? usage.estimate?.usd,
  };
}

export function startRunSpan({ core, run, user }: Turn): Span | undefined {
  return core.tracer?.start(`invoke_agent ${core.agent.name}`, {
    parent: run.traceparent,
    traceId: traceIdOfRun(run.id, null),
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": core.agent.name,
      "gen_ai.conversation.id": run.sessionId,
      "enduser.pseudo.id": core.store.settings.pseudonym(user.id),
      "athena.run_id": run.id,
      "athena.transport": run.transport,
      "athena.resumed": run.epoch > 0 || undefined,
    },
  });
}

function runContent({ core: { tracer, store }, run }: Turn): Attributes {
  if (!tracer?.capturesContent) return {};
  const entries = store.transcript
    .range(run.sessionId, run.firstSeq)
    .flatMap(({ runId, entry }) => (runId === run.id && entry.role !== "marker" ? entry : []));
  const last = entries.at(-1);
  const answer = last?.role === "assistant" ? { text: last.content, calls: [], finishReason: "stop" } : undefined;
  return {
    "gen_ai.input.messages": inputMessages(
      tracer,
      entries.flatMap((entry) => (entry.role === "user" ? { role: "user", text: entry.content } : [])),
    ),
    "gen_ai.output.messages": answer && outputMessages(tracer, answer),
  };
}

export function endRunSpan(span: Span | undefined, turn: Turn): void {
  if (!span) return;
  const { core, run } = turn;
  const record = core.store.runs.record(run.id);
  span.set({ "athena.status": record?.status ?? "deleted", ...runContent(turn) });
  // A run that another process will resume has its usage on the span of that process.
  if (record && record.status !== "running") span.set(usageAttributes(record));
  const failure = record?.status === "error" && core.store.runs.failure(run.id);
  if (failure) fail(core, span, failure.kind, `the turn failed: ${failure.kind}`, failure.message);
  span.end();
}

interface Call extends Pick<CallOptions, "system" | "sessionId" | "answerTokens"> {
  messages: readonly Message[];
  purpose: string;
  traceparent: string | undefined;
}

export function startModelSpan({ tracer, provider }: Core, model: string, call: Call): Span | undefined {
  return tracer?.start(`chat ${model}`, {
    parent: call.traceparent,
    kind: "client",
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": provider.name,
      "gen_ai.request.model": model,
      "gen_ai.request.stream": true,
      "gen_ai.request.max_tokens": call.answerTokens,
      "gen_ai.conversation.id": call.sessionId,
      "athena.purpose": call.purpose,
      ...(tracer.capturesContent && {
        "gen_ai.system_instructions": JSON.stringify([{ type: "text", content: shown(tracer, call.system) }]),
        "gen_ai.input.messages": inputMessages(tracer, call.messages),
      }),
    },
  });
}

export function endModelSpan({ tracer }: Core, span: Span | undefined, reply: Reply, firstTokenMs?: number): void {
  if (!span) return;
  span.set(usageAttributes(reply.usage));
  span.set({
    "gen_ai.response.id": reply.raw.id,
    "gen_ai.response.model": reply.raw.model,
    "gen_ai.response.finish_reasons": [reply.finishReason],
    "gen_ai.response.time_to_first_chunk": firstTokenMs === undefined ? undefined : firstTokenMs / SECOND,
    "gen_ai.output.messages": tracer?.capturesContent ? outputMessages(tracer, reply) : undefined,
  });
  span.end();
}

export function failModelSpan(core: Core, span: Span | undefined, type: string, error: unknown): void {
  if (!span) return;
  if (error instanceof ModelError && error.usage) span.set(usageAttributes(error.usage));
  fail(core, span, type, `the model call failed: ${type}`, messageOf(error));
  span.end();
}

export function startToolSpan({ core: { tracer }, run, traceparent }: Turn, call: ToolCall): Span | undefined {
  return tracer?.start(`execute_tool ${call.name}`, {
    parent: traceparent,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": call.name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": call.id,
      "gen_ai.conversation.id": run.sessionId,
      "gen_ai.tool.call.arguments": tracer.capturesContent ? shown(tracer, call.arguments) : undefined,
    },
  });
}

export function endToolSpan(
  { core }: Turn,
  span: Span | undefined,
  result: Pick<ToolEntry, "status" | "content">,
): void {
  if (!span) return;
  const { status = "ok", content } = result;
  span.set({ "athena.status": status });
  if (core.tracer?.capturesContent) span.set({ "gen_ai.tool.call.result": shown(core.tracer, content) });
  if (status === "failed") fail(core, span, "tool_error", "the tool gave an error", content);
  if (status === "unknown") span.fail("interrupted", "the call was interrupted");
  span.end();
}
