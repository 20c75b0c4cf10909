// Stored things in the shapes that the API promises.
import type { Outcome } from "../../engine/intake/outcome.ts";
import type { Output, ToolCall } from "../../store/entries.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";

export function sessionView({ id, name, createdAt }: Session): object {
  return { id, name, created_at: createdAt };
}

function callView({ id, name, arguments: args }: ToolCall): object {
  return { id, type: "function", function: { name, arguments: args } };
}

export function messageView({ seq, entry, createdAt }: Row): object {
  return {
    seq,
    role: entry.role,
    content: "content" in entry ? entry.content : "",
    tool_calls: entry.role === "assistant" ? entry.calls?.map(callView) : undefined,
    tool_call_id: entry.role === "tool" ? entry.callId : undefined,
    created_at: createdAt,
  };
}

/** Without its `kind`, which is the name of its event or list. */
export function outputView(output: Output): object {
  if (output.kind !== "file") return { ...output, kind: undefined };
  const { file, caption, photo } = output;
  return { ...file, url: `/files/${file.id}`, caption, photo };
}

/** The three lists are there only when they hold something. */
export function outcomeView({ reply, run, outputs }: Outcome): object {
  const { notice, file, approval } = Object.groupBy(outputs, ({ kind }) => kind);
  return {
    reply,
    run,
    notices: notice?.map(outputView),
    files: file?.map(outputView),
    approvals: approval?.map(outputView),
  };
}
