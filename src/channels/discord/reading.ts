// From Discord's messages to those that every messenger has.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import type * as Neutral from "../chat/events.ts";
import { type Body, Id, Message, type User } from "./payloads.ts";

const IS_VOICE_MESSAGE = 1 << 13;
/** A comment on a forward follows it as a message of its own. */
const FORWARD_QUIET_MS = SECOND;

/** A message with what it takes to read it. One with several files is read once for each, as `part`. */
export const Wire = v.object({
  message: Message,
  botId: Id,
  botRoleId: v.optional(Id),
  part: v.optional(v.number(), 0),
  isEdit: v.optional(v.boolean()),
});
export type Wire = v.InferOutput<typeof Wire>;

export function nameOf({ global_name, username }: User): string {
  return global_name ?? username;
}

export function bodyOf(message: Message): Body {
  return message.message_snapshots?.[0]?.message ?? message;
}

/** Names take the place of ids. The bot's mention is left out, unless there is nothing else. */
function wordsOf({ content, mentions }: Body, { botId, botRoleId }: Wire): string {
  const words = content.replace(/<@[!&]?(\d+)>( ?)/g, (mention, id: string, space: string) => {
    if (id === botId || id === botRoleId) return "";
    const user = mentions.find((mentioned) => mentioned.id === id);
    return user ? `@${nameOf(user)}${space}` : mention;
  });
  return words.trim() || (content === "" ? "" : "@you");
}

function quotedIn(wire: Wire): Neutral.Message["quoted"] {
  const { referenced_message: original, author } = wire.message;
  if (!original) return undefined;
  const isOwn = original.author.id === author.id;
  return {
    words: wordsOf(original, wire),
    details: original.attachments.map(({ filename }) => `[File: ${JSON.stringify(filename)}]`),
    author: isOwn || original.author.id === wire.botId ? undefined : nameOf(original.author),
    isOwn,
    isExcerpt: false,
  };
}

function isForBot({ message, botId, botRoleId }: Wire): boolean {
  const people = [...message.mentions, message.referenced_message?.author];
  return people.some((user) => user?.id === botId) || message.mention_roles.some((id) => id === botRoleId);
}

function mediaIn({ message, part }: Wire): Pick<Neutral.Message, "file" | "recording"> {
  // The transcript keeps no images, so a reply to one's own picture brings that picture again.
  const original = message.referenced_message?.author.id === message.author.id ? message.referenced_message : undefined;
  const picture = original?.attachments.find(({ content_type }) => content_type?.startsWith("image/"));
  const attachment = bodyOf(message).attachments[part] ?? picture;
  if (!attachment) return {};
  const { url, filename, content_type, size, duration_secs } = attachment;
  const file = { id: url, name: filename, mime: content_type?.replace(/;.*/, ""), size };
  const isVoiceNote = (message.flags & IS_VOICE_MESSAGE) !== 0;
  const isSound = isVoiceNote || file.mime?.startsWith("audio/");
  return isSound ? { recording: { ...file, seconds: duration_secs ?? 0, isVoiceNote } } : { file };
}

export function readMessage(wire: Wire): Neutral.Message {
  const { message, part, isEdit } = wire;
  const body = bodyOf(message);
  const isForward = body !== message;
  return {
    wire,
    words: part === 0 ? wordsOf(body, wire) : "",
    details: [],
    // Discord does not say whose message was forwarded.
    author: isForward ? "someone" : undefined,
    sentAt: Date.parse((isEdit ? message.edited_timestamp : undefined) ?? message.timestamp),
    isCaption: body.attachments.length > 0,
    isEdit,
    isForward,
    isForBot: isForBot(wire),
    quoted: quotedIn(wire),
    ...mediaIn(wire),
    album: body.attachments.length > 1 ? message.id : undefined,
    quietMs: isForward ? FORWARD_QUIET_MS : 0,
  };
}
