// The parts of an update that Athena reads.
import * as v from "valibot";

const string = v.optional(v.string());
const number = v.optional(v.number());

const Account = v.object({ id: v.number(), first_name: v.optional(v.string(), ""), username: string });

const Chat = v.object({ id: v.number(), type: v.string(), title: string });
const place = { chat: Chat, message_thread_id: number, is_topic_message: v.optional(v.boolean()) };
/** The published types make a draft's id a number, but the server writes it as text. */
const DraftId = v.pipe(v.union([v.number(), v.string()]), v.transform(Number));
const file = { file_id: v.string(), file_size: number, file_name: string, mime_type: string };
const File = v.optional(v.object(file));
const Recording = v.optional(v.object({ ...file, duration: v.number() }));
const Entities = v.optional(v.array(v.object({ offset: v.number(), length: v.number(), url: string })));
const Titled = v.optional(v.object({ title: string }));

const Origin = v.object({
  sender_user: v.optional(Account),
  sender_user_name: string,
  sender_chat: Titled,
  chat: Titled,
});
export type Origin = v.InferOutput<typeof Origin>;

const Content = v.object({
  text: string,
  entities: Entities,
  rich_message: v.optional(v.unknown()),
  caption: string,
  caption_entities: Entities,
  forward_origin: v.optional(Origin),
  via_bot: v.optional(Account),
  photo: v.optional(v.array(v.object({ ...file, width: v.number() }))),
  document: File,
  video: File,
  voice: Recording,
  audio: Recording,
  location: v.optional(v.object({ latitude: v.number(), longitude: v.number() })),
  venue: v.optional(v.object({ title: v.string(), address: v.string() })),
  contact: v.optional(v.object({ phone_number: v.string(), first_name: v.string(), last_name: string })),
});
export type Content = v.InferOutput<typeof Content>;

/** Loose, since the other fields tell a sticker from a pinned message. */
export const Message = v.looseObject({
  ...place,
  ...Content.entries,
  date: v.number(),
  edit_date: number,
  from: v.optional(Account),
  media_group_id: string,
  migrate_to_chat_id: number,
  /** In a topic, a message that replies to nothing else replies to the topic's creation. */
  reply_to_message: v.optional(
    v.object({
      ...Content.entries,
      from: v.optional(Account),
      forum_topic_created: v.optional(v.object({ name: string })),
    }),
  ),
  /** The bot's own name, which Athena adds so that a message that had to wait reads the same. */
  bot: string,
  external_reply: v.optional(v.object({ origin: Origin })),
  quote: v.optional(v.object({ text: v.string() })),
});
export type Message = v.InferOutput<typeof Message>;

const Press = v.object({
  id: v.string(),
  from: Account,
  message: v.optional(v.object({ ...place, message_id: v.number() })),
  data: v.optional(v.string(), ""),
});

export const Update = v.object({
  message: v.optional(Message),
  edited_message: v.optional(Message),
  callback_query: v.optional(Press),
  my_chat_member: v.optional(
    v.object({ chat: Chat, from: v.optional(Account), new_chat_member: v.object({ status: v.string() }) }),
  ),
  stopped_message_generation: v.optional(v.object({ ...place, draft_id: DraftId })),
});
export type Update = v.InferOutput<typeof Update>;

export const UPDATE_KINDS = v.keyof(Update).options;

type Place = Pick<Message, keyof typeof place>;

/** The chat that an update belongs to. Outside a group, a press belongs to whoever pressed, wherever the button was. */
export function placeOf(update: Update): Place | undefined {
  const { message, edited_message, my_chat_member, stopped_message_generation, callback_query: press } = update;
  const where: Place | undefined =
    message ?? edited_message ?? press?.message ?? my_chat_member ?? stopped_message_generation;
  // In a group, any reply has a `message_thread_id`, but only a topic's can be sent to.
  if (where && where.chat.type !== "private") return where.is_topic_message ? where : { chat: where.chat };
  return press && where?.chat.id !== press.from.id ? { chat: { id: press.from.id, type: "private" } } : where;
}
