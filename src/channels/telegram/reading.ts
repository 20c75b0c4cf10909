// From Telegram's updates to the events that every messenger has.
import { SECOND } from "../../base/clock.ts";
import type * as Neutral from "../chat/events.ts";
import { addressOf, draftId } from "./address.ts";
import type { Api } from "./api.ts";
import { LIMITS } from "./limits.ts";
import { richText } from "./rich.ts";
import { type Content, type Message, type Origin, placeOf, type Update } from "./updates.ts";

const ALBUM_QUIET_MS = 2 * SECOND;
/** The parts of a paste come up to 1.2 s apart, and can be as short as half a message. */
const PASTE_QUIET_MS = 1.5 * SECOND;
const PASTE_PART = 2000;
const FORWARD_QUIET_MS = SECOND;
const READABLE = [
  "text",
  "rich_message",
  "photo",
  "document",
  "video",
  "voice",
  "audio",
  "location",
  "contact",
] as const;
/** Things that happen in a chat and are not said to the bot. */
const SERVICE_FIELD =
  /^(pinned_message|forum_topic_|general_forum_|message_auto_delete|chat_background|write_access|connected_website|proximity_)/;

function kindOf(content: Content): (typeof READABLE)[number] | undefined {
  return READABLE.find((field) => content[field] !== undefined);
}

function nameOf({ sender_user, sender_user_name, sender_chat, chat }: Origin): string {
  return sender_user?.first_name ?? sender_user_name ?? (sender_chat ?? chat)?.title ?? "someone";
}

function readContent(content: Content): Neutral.Content {
  const { text, caption, entities, caption_entities, location, venue, contact, forward_origin, via_bot } = content;
  const words = text ?? caption ?? richText(content.rich_message);
  const links = (entities ?? caption_entities ?? []).flatMap(({ offset, length, url }) =>
    url ? `[The words ${JSON.stringify(words.slice(offset, offset + length))} link to ${url} ]` : [],
  );
  const details = [
    ...links,
    location && `[Location: latitude ${location.latitude}, longitude ${location.longitude}]`,
    venue && `[Place: ${JSON.stringify(`${venue.title}, ${venue.address}`)}]`,
    contact &&
      `[Contact: ${JSON.stringify([contact.first_name, contact.last_name, contact.phone_number].filter(Boolean).join(" "))}]`,
  ].filter((line) => line !== undefined);
  return { words, details, author: forward_origin ? nameOf(forward_origin) : via_bot?.first_name };
}

function repliesToBot({ reply_to_message: original, bot }: Message): boolean {
  return bot !== undefined && original?.from?.username === bot && !original.forum_topic_created;
}

function quotedIn(message: Message): Neutral.Message["quoted"] {
  const { reply_to_message: original, external_reply, quote, from, chat } = message;
  const kind = kindOf(original ?? {});
  if (!quote && !kind) return undefined;
  const { words, details, author } = readContent(original ?? {});
  const isOwn = original?.from?.id === from?.id;
  const member =
    chat.type === "private" || isOwn || repliesToBot(message) ? undefined : (original?.from?.first_name ?? "someone");
  return {
    words: quote?.text ?? words,
    details: kind && kind !== "text" && kind !== "rich_message" ? [...details, `[${kind}]`] : details,
    author: external_reply ? nameOf(external_reply.origin) : (author ?? member),
    isOwn,
    isExcerpt: quote !== undefined,
  };
}

function remote(file: Content["document"], usualName?: string): Neutral.RemoteFile | undefined {
  return file && { id: file.file_id, name: file.file_name ?? usualName, mime: file.mime_type, size: file.file_size };
}

function fileIn({ photo, document, video }: Content): Neutral.RemoteFile | undefined {
  const largest = photo?.toSorted((a, b) => b.width - a.width)[0];
  return remote(largest, "photo.jpg") ?? remote(document) ?? remote(video, "video.mp4");
}

/** The transcript keeps no files, so a reply to one brings it again, unless it is too large to fetch. */
function fileRepliedTo({ reply_to_message, media_group_id }: Message): Neutral.RemoteFile | undefined {
  const file = media_group_id === undefined ? fileIn(reply_to_message ?? {}) : undefined;
  return (file?.size ?? 0) <= LIMITS.downloadMb * 2 ** 20 ? file : undefined;
}

/** In a group, takes `@bot` and the end of `/command@bot` out of the words. A forward mentions nobody. */
function addressed(message: Message, content: Neutral.Content): Pick<Neutral.Message, "words" | "isForBot"> {
  const { bot, chat } = message;
  if (!bot || chat.type === "private" || content.author !== undefined) return { words: content.words };
  const name = `@${RegExp.escape(bot)}\\b`;
  const words = content.words.replace(new RegExp(`(?<!\\w)${name}[,:]? ?|(?<=^/\\w+)${name}`, "gi"), "");
  return { words: words.trim(), isForBot: words !== content.words || repliesToBot(message) };
}

function quietAfter({ media_group_id, forward_origin, text = "", edit_date }: Message): number {
  if (edit_date !== undefined) return 0;
  if (media_group_id !== undefined) return ALBUM_QUIET_MS;
  if (text.length >= PASTE_PART) return PASTE_QUIET_MS;
  return forward_origin ? FORWARD_QUIET_MS : 0;
}

export function readMessage(message: Message): Neutral.Message {
  const { voice, audio, media_group_id: album } = message;
  const content = readContent(message);
  const sound = voice ?? audio;
  return {
    ...content,
    ...addressed(message, content),
    wire: message,
    sentAt: (message.edit_date ?? message.date) * SECOND,
    isCaption: message.text === undefined,
    isEdit: message.edit_date !== undefined,
    isForward: message.forward_origin !== undefined,
    quoted: quotedIn(message),
    file: fileIn(message) ?? fileRepliedTo(message),
    recording: sound && { ...remote(sound), id: sound.file_id, seconds: sound.duration, isVoiceNote: !audio },
    album,
    quietMs: quietAfter(message),
  };
}

function happeningIn(update: Update, api: Api, bot?: string): Neutral.Happening | undefined {
  const { callback_query: press, my_chat_member: membership, stopped_message_generation: stopped } = update;
  if (press) {
    return {
      kind: "press",
      data: press.data,
      acknowledge: (text) => api.answerCallbackQuery({ callback_query_id: press.id, text }),
    };
  }
  if (stopped) return { kind: "stop", isFor: (runId) => draftId(runId) === stopped.draft_id };
  if (membership?.new_chat_member.status === "member") return { kind: "unblocked" };
  const wire = update.message ?? update.edited_message;
  if (!wire || Object.keys(wire).some((field) => SERVICE_FIELD.test(field))) return undefined;
  if (wire.migrate_to_chat_id !== undefined) return { kind: "moved", to: String(wire.migrate_to_chat_id) };
  const message = readMessage({ ...wire, bot });
  // A live location is edited every few seconds.
  if (message.isEdit && message.words === "") return undefined;
  if (kindOf(wire)) return { kind: "message", message };
  return { kind: "unreadable", advice: "Send text, a photo, a file, a voice note or a location." };
}

/** Undefined for an update that asks nothing of Athena. `api` is for answering a press, and `bot` is its name. */
export function readUpdate(update: Update, key: string, api: Api, bot?: string): Neutral.ChatEvent | undefined {
  const [place, happening] = [placeOf(update), happeningIn(update, api, bot)];
  if (!place || !happening) return undefined;
  const isGroup = place.chat.type !== "private";
  const message = update.message ?? update.edited_message;
  const from = (message ?? update.callback_query ?? update.my_chat_member)?.from;
  const id = String(isGroup && from ? from.id : place.chat.id);
  // Members of a group know each other by name, while the owner checks an account by its handle.
  const label = from?.username && !isGroup ? `@${from.username}` : (from?.first_name ?? "");
  const names = { chat: place.chat.title, thread: message?.reply_to_message?.forum_topic_created?.name };
  return { ...happening, key, address: addressOf(place), isGroup, speaker: { id, label }, names };
}
