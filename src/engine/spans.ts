// The engine's spans, named by OpenTelemetry's GenAI conventions. Each function gives nothing when tracing is off.
import type { ModelRequest, Reply } from "../model/provider.ts";
import type { ToolCall, ToolEntry } from "../store/entries.ts";
import type { Span } from "../telemetry/tracer.ts";
import type { Core } from "./core.ts";
import type { Turn } from "./turn.ts";

export function startRunSpan({ core, run }: Turn): Span | undefined {
  return core.tracer?.start(`invoke_agent ${core.agent.name}`, {
    parent: run.traceparent,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": core.agent.name,
      "gen_ai.conversation.id": run.sessionId,
      "athena.run_id": run.id,
      "athena.transport": run.transport,
    },
  });
}

export function endRunSpan(span: Span | undefined, { core, run }: Turn): void {
  if (!span) return;
  const failure = core.store.runs.failure(run.id);
  if (failure) span.fail(failure.kind, failure.message);
  span.end();
}

export function startModelSpan(core: Core, request: ModelRequest, parent: string | undefined): Span | undefined {
  return core.tracer?.start(`chat ${request.model}`, {
    parent,
    kind: "client",
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": core.provider.name,
      "gen_ai.request.model": request.model,
      "gen_ai.conversation.id": request.sessionId,
    },
  });
}

export function endModelSpan(span: Span | undefined, { usage }: Reply): void {
  span?.set({ "gen_ai.usage.input_tokens": usage.input_tokens, "gen_ai.usage.output_tokens": usage.output_tokens });
  span?.end();
}

export function startToolSpan(turn: Turn, call: ToolCall): Span | undefined {
  return turn.core.tracer?.start(`execute_tool ${call.name}`, {
    parent: turn.traceparent,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": call.name,
      "gen_ai.tool.call.id": call.id,
    },
  });
}

export function endToolSpan(span: Span | undefined, result: Pick<ToolEntry, "status" | "content">): void {
  if (result.status === "failed" || result.status === "unknown")
    span?.fail("tool_error", `the call's status is ${result.status}`);
  span?.end();
}
