// The API's answers. The OpenAPI document is made from these schemas, and the server and the web app take their types from them.
import * as v from "valibot";
import { described } from "../../base/fields.ts";
import { BadStatus, CardState } from "../../store/entries.ts";

const [text, number, flag] = [v.string(), v.number(), v.boolean()];
const RUN_STATUSES = ["running", "ok", "error", "stopped", "limit"] as const;

export const Me = v.object({ identities: v.array(text), owner: flag, timezone: text, agent: text, model: text });
export type Me = v.InferOutput<typeof Me>;

const current = described(flag, "It is the cookie of the browser that asked");
export const Token = v.object({ id: number, label: text, created_at: number, current });
export type Token = v.InferOutput<typeof Token>;

const estimated_usd = described(number, "The part of `usd` that no provider reported");
export const Spending = v.object({
  budget_usd: number,
  last_24h_usd: number,
  last_24h_estimated: described(flag, "Some of `last_24h_usd` is an estimate"),
  days: v.array(v.object({ date: text, models: v.array(v.object({ model: text, usd: number, estimated_usd })) })),
});
export type Spending = v.InferOutput<typeof Spending>;

export const SessionInfo = v.object({ id: text, name: text, created_at: number });
export const SessionSummary = v.object({ ...SessionInfo.entries, messages: number });
export type SessionSummary = v.InferOutput<typeof SessionSummary>;

const consumed = {
  model_calls: number,
  input_tokens: number,
  output_tokens: number,
  cached_input_tokens: number,
  cost_usd: described(v.nullable(number), "What the provider reported"),
  estimated_usd: described(v.nullable(number), "The estimate for the other calls"),
};
export const SessionUsage = v.object({ session_id: text, name: text, runs: number, ...consumed });

const Run = v.object({
  run_id: text,
  session_id: text,
  status: v.picklist(RUN_STATUSES),
  error: v.nullable(text),
  model: text,
  first_seq: number,
  last_seq: number,
  ...consumed,
  total_tokens: number,
  reasoning_tokens: number,
  started_at: number,
  ended_at: v.nullable(number),
});

const invocation = { name: text, arguments: described(text, "A JSON object") };
export const StoredMessage = v.object({
  seq: number,
  role: text,
  content: text,
  tool_calls: v.optional(v.array(v.object({ id: text, type: v.literal("function"), function: v.object(invocation) }))),
  tool_call_id: v.optional(text),
  created_at: number,
});

const Button = v.object({ label: text, command: text });
export type Button = v.InferOutput<typeof Button>;
const said = { text, buttons: v.optional(v.array(Button)) };

const FileLink = v.object({ name: text, mime: text, size: number, url: text });
export type FileLink = v.InferOutput<typeof FileLink>;
export const SentFile = v.object({ id: text, ...FileLink.entries, caption: v.optional(text), photo: flag });

const card = { id: number, tool: text, summary: text, expires_at: number };
export const Approval = v.object({ ...card, session_id: text });

export const TurnAnswer = v.object({
  reply: text,
  run: Run,
  notices: v.optional(v.array(v.object(said))),
  files: v.optional(v.array(SentFile)),
  approvals: v.optional(v.array(v.object({ ...Approval.entries, code: text, always: flag }))),
});

export const Command = v.object({ name: text, usage: v.optional(text), summary: text });
export type Command = v.InferOutput<typeof Command>;

export const CommandReply = v.object({
  ...said,
  session: v.optional(described(SessionInfo, "The session that it switched to")),
  started: v.optional(described(v.literal(true), "It began a turn")),
});
export type CommandReply = v.InferOutput<typeof CommandReply>;

function item<const Type extends string, Entries extends v.ObjectEntries>(type: Type, entries: Entries) {
  return v.object({ seq: number, type: v.literal(type), ...entries, created_at: number });
}

const context = described(text, "What the model got with it: a forward, the message replied to, a file's words");
const status = v.picklist(["ok", "failed", "waiting", "unknown"]);
export type ToolStatus = v.InferOutput<typeof status>;

/** A row of a session, as a person is shown it. */
const Item = v.variant("type", [
  item("user", { text, files: v.optional(v.array(FileLink)), context: v.optional(context) }),
  item("assistant", { ...said, calls: v.optional(v.array(v.object({ id: text, ...invocation }))) }),
  item("tool", { call_id: text, name: text, text, status, ms: v.optional(number) }),
  item("notice", said),
  item("file", { file: FileLink, caption: v.optional(text) }),
  item("approval", { ...card, always: flag, state: CardState }),
  item("ending", { status: BadStatus, error: v.nullable(text), text: described(text, "The reply as far as it got") }),
  // The model no longer sees the turn with these rows.
  item("skipped", { from: number, to: number }),
]);
export type Item = v.InferOutput<typeof Item>;

export const Timeline = v.object({
  name: text,
  items: v.array(Item),
  older: described(v.nullable(number), "The `before` of the next older page, if there is one"),
  next: described(v.nullable(number), "The `from` with which to follow the session, if this is its newest page"),
});
export type Timeline = v.InferOutput<typeof Timeline>;

/** A turn ended in one of the user's chats, or something unprompted arrived there. */
export interface Activity {
  session_id: string;
  name: string;
  /** The start of what arrived unprompted. */
  text?: string;
}

/** What is true of a session now, besides its rows. */
export interface LiveState {
  /** How the newest turn stands. */
  status: "idle" | (typeof RUN_STATUSES)[number];
  error: string | null;
  /** What the model has written so far of its next message. Each `delta` event adds to it. */
  draft: string;
  /** Messages that are accepted and not yet in the transcript. */
  waiting: string[];
  /** The ids of the user's approvals that can still be answered. */
  approvals: number[];
  /** The sessions of the jobs that this chat has running. */
  jobs: string[];
}
