// The parts of Discord's JSON that are read.
import * as v from "valibot";

export const Id = v.pipe(v.string(), v.digits());

export const User = v.object({
  id: Id,
  username: v.string(),
  global_name: v.nullish(v.string()),
  bot: v.optional(v.boolean()),
});
export type User = v.InferOutput<typeof User>;

const Attachment = v.object({
  filename: v.string(),
  url: v.string(),
  size: v.number(),
  content_type: v.nullish(v.string()),
  duration_secs: v.nullish(v.number()),
});

const Body = v.object({
  content: v.string(),
  attachments: v.array(Attachment),
  mentions: v.optional(v.array(User), []),
});
export type Body = v.InferOutput<typeof Body>;

export const Message = v.object({
  ...Body.entries,
  id: Id,
  channel_id: Id,
  type: v.number(),
  author: User,
  timestamp: v.string(),
  edited_timestamp: v.nullish(v.string()),
  flags: v.optional(v.number(), 0),
  mention_roles: v.optional(v.array(Id), []),
  referenced_message: v.nullish(v.object({ ...Body.entries, author: User })),
  /** What was forwarded. */
  message_snapshots: v.nullish(v.array(v.object({ message: Body }))),
});
export type Message = v.InferOutput<typeof Message>;

/** Only the gateway says which server a message is from. */
export const LiveMessage = v.object({ ...Message.entries, guild_id: v.optional(Id) });

export const Channel = v.object({
  id: Id,
  type: v.number(),
  name: v.nullish(v.string()),
  guild_id: v.optional(Id),
  parent_id: v.nullish(Id),
});
export type Channel = v.InferOutput<typeof Channel>;

/** A press of a button, or a command from the menu. */
export const Interaction = v.object({
  id: Id,
  token: v.string(),
  channel_id: Id,
  guild_id: v.optional(Id),
  user: v.optional(User),
  member: v.optional(v.object({ user: User })),
  message: v.optional(v.object({ id: Id })),
  data: v.union([
    v.object({ custom_id: v.string() }),
    v.object({ name: v.string(), options: v.optional(v.array(v.object({ value: v.string() })), []) }),
  ]),
});
export type Interaction = v.InferOutput<typeof Interaction>;

export const Identified = v.object({ id: Id });
export const Ready = v.object({ session_id: v.string(), resume_gateway_url: v.string() });
export const Application = v.object({ id: Id, flags: v.optional(v.number(), 0) });
export type Application = v.InferOutput<typeof Application>;
export const Servers = v.array(v.object({ name: v.string(), permissions: v.pipe(v.string(), v.digits()) }));
export const Roles = v.array(v.object({ id: Id, tags: v.nullish(v.object({ bot_id: v.nullish(Id) })) }));
export const Threads = v.object({ threads: v.array(Channel) });

export const GatewayInformation = v.object({
  url: v.string(),
  shards: v.number(),
  session_start_limit: v.object({
    total: v.number(),
    remaining: v.number(),
    reset_after: v.number(),
    max_concurrency: v.number(),
  }),
});
export type GatewayInformation = v.InferOutput<typeof GatewayInformation>;

const DISCORD_EPOCH = Date.UTC(2015, 0);

/** An id begins with the time at which it was made. */
export function timeOf(id: string): number {
  return Number(BigInt(id) >> 22n) + DISCORD_EPOCH;
}

export function idAt(time: number): string {
  return String(BigInt(time - DISCORD_EPOCH) << 22n);
}
