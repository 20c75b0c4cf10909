// The parts of Slack's JSON that Athena reads.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";

const text = v.optional(v.string());
/** A message's time in seconds, which is also its id within a channel. */
const Ts = v.pipe(v.string(), v.regex(/^\d+\.\d+$/));

export const timeOf = (ts: string): number => Math.floor(Number(ts) * SECOND);
export const tsAt = (ms: number): string => (ms / SECOND).toFixed(6);
export const compareTs = (a: string, b: string): number => Number(a) - Number(b);

const File = v.object({
  id: v.string(),
  name: v.nullish(v.string()),
  title: v.nullish(v.string()),
  mimetype: text,
  size: v.optional(v.number()),
  subtype: text,
  duration_ms: v.optional(v.number(), 0),
});

/** A message that was forwarded has an author. A link's preview has none. */
const Attachment = v.object({ text, author_id: text, author_name: text, is_msg_unfurl: v.optional(v.boolean()) });

const Leaves = v.optional(v.array(v.object({ text: v.fallback(text, undefined) })), []);
const Block = v.object({ type: v.string(), elements: v.optional(v.array(v.object({ elements: Leaves })), []) });

export const Message = v.object({
  ts: Ts,
  thread_ts: v.optional(Ts),
  subtype: text,
  user: text,
  bot_id: text,
  parent_user_id: text,
  text: v.optional(v.string(), ""),
  blocks: v.fallback(v.array(Block), []),
  files: v.optional(v.array(File), []),
  attachments: v.fallback(v.array(Attachment), []),
  edited: v.optional(v.object({ ts: Ts })),
  reply_count: v.optional(v.number(), 0),
  latest_reply: v.optional(Ts),
  metadata: v.fallback(v.optional(v.object({ event_payload: v.object({ key: v.string() }) })), undefined),
});
export type Message = v.InferOutput<typeof Message>;

const Edit = v.object({
  subtype: v.literal("message_changed"),
  channel: v.string(),
  message: Message,
  previous_message: v.optional(v.object({ text })),
});
const Posted = v.object({ ...Message.entries, channel: v.string() });

const Press = v.object({
  type: v.literal("block_actions"),
  user: v.object({ id: v.string() }),
  channel: v.object({ id: v.string() }),
  message: Message,
  actions: v.tuple([v.object({ value: v.string(), action_ts: v.string() })]),
});
export type Press = v.InferOutput<typeof Press>;

const Command = v.object({ text: v.string(), user_id: v.string(), channel_id: v.string(), trigger_id: v.string() });
export type Command = v.InferOutput<typeof Command>;

export const Envelope = v.object({ type: text, envelope_id: text });

export const Frame = v.variant("type", [
  v.object({ type: v.literal("hello"), num_connections: v.optional(v.number(), 1) }),
  v.object({ type: v.literal("disconnect"), reason: text }),
  v.object({ type: v.literal("events_api"), payload: v.object({ event: v.union([Edit, Posted]) }) }),
  v.object({ type: v.literal("interactive"), payload: Press }),
  v.object({ type: v.literal("slash_commands"), payload: Command }),
]);
export type Frame = v.InferOutput<typeof Frame>;
