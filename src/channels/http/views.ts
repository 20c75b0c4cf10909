// Stored things in the shapes that the API promises.
import type { InferOutput } from "valibot";
import type { Outcome } from "../../engine/intake/outcome.ts";
import type { FileRef, Output } from "../../store/entries.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";
import type { FileLink, SentFile, SessionInfo, StoredMessage, TurnAnswer } from "./shapes.ts";

export function sessionView({ id, name, createdAt }: Session): InferOutput<typeof SessionInfo> {
  return { id, name, created_at: createdAt };
}

export function messageView({ seq, entry, createdAt }: Row): InferOutput<typeof StoredMessage> {
  const calls = entry.role === "assistant" ? entry.calls : undefined;
  return {
    seq,
    role: entry.role,
    content: "content" in entry ? entry.content : "",
    tool_calls: calls?.map(({ id, name, arguments: args }) => ({
      id,
      type: "function",
      function: { name, arguments: args },
    })),
    tool_call_id: entry.role === "tool" ? entry.callId : undefined,
    created_at: createdAt,
  };
}

export function fileLink({ id, name, mime, size }: FileRef): FileLink {
  return { name, mime, size, url: `/files/${id}` };
}

/** An output's `kind` is already the name of its event or list. */
export function withoutKind<Kind extends Output>(output: Kind): Omit<Kind, "kind"> {
  return { ...output, kind: undefined };
}

export function fileView({ file, caption, photo }: Extract<Output, { kind: "file" }>): InferOutput<typeof SentFile> {
  return { id: file.id, ...fileLink(file), caption, photo };
}

/** The three lists are there only when they hold something. */
export function outcomeView({ reply, run, outputs }: Outcome): InferOutput<typeof TurnAnswer> {
  const some = <Item>(list: Item[]): Item[] | undefined => (list.length > 0 ? list : undefined);
  return {
    reply,
    run,
    notices: some(outputs.filter((output) => output.kind === "notice").map(withoutKind)),
    files: some(outputs.filter((output) => output.kind === "file").map(fileView)),
    approvals: some(outputs.filter((output) => output.kind === "approval").map(withoutKind)),
  };
}
