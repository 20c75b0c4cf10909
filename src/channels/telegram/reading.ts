// From Telegram's updates to the events that every messenger has.
import { SECOND } from "../../base/clock.ts";
import type * as Neutral from "../chat/events.ts";
import { addressOf, draftId } from "./address.ts";
import type { Api } from "./api.ts";
import { type Content, type Message, type Origin, placeOf, type Update } from "./updates.ts";

const ALBUM_QUIET_MS = 2 * SECOND;
/** The parts of a paste come up to 1.2 s apart, and can be as short as half a message. */
const PASTE_QUIET_MS = 1.5 * SECOND;
const PASTE_PART = 2000;
const FORWARD_QUIET_MS = SECOND;
const READABLE = ["text", "photo", "document", "video", "voice", "audio", "location", "contact"] as const;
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
  const words = text ?? caption ?? "";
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

function quotedIn({ reply_to_message: original, external_reply, quote, from }: Message): Neutral.Message["quoted"] {
  const kind = kindOf(original ?? {});
  if (!quote && !kind) return undefined;
  const { words, details, author } = readContent(original ?? {});
  return {
    words: quote?.text ?? words,
    details: kind && kind !== "text" ? [...details, `[${kind}]`] : details,
    author: external_reply ? nameOf(external_reply.origin) : author,
    isOwn: original?.from?.id === from?.id,
    isExcerpt: quote !== undefined,
  };
}

function remote(file: Content["document"], usualName?: string): Neutral.RemoteFile | undefined {
  return file && { id: file.file_id, name: file.file_name ?? usualName, mime: file.mime_type, size: file.file_size };
}

function largestPhoto({ photo }: Content): Neutral.RemoteFile | undefined {
  return remote(photo?.toSorted((a, b) => b.width - a.width)[0], "photo.jpg");
}

function quietAfter({ media_group_id, forward_origin, text = "", edit_date }: Message): number {
  if (edit_date !== undefined) return 0;
  if (media_group_id !== undefined) return ALBUM_QUIET_MS;
  if (text.length >= PASTE_PART) return PASTE_QUIET_MS;
  return forward_origin ? FORWARD_QUIET_MS : 0;
}

export function readMessage(message: Message): Neutral.Message {
  const { document, video, voice, audio, media_group_id: album } = message;
  // The transcript keeps no images, so a reply to a photo brings that photo again.
  const repliedTo = album === undefined ? largestPhoto(message.reply_to_message ?? {}) : undefined;
  const sound = voice ?? audio;
  return {
    ...readContent(message),
    wire: message,
    sentAt: (message.edit_date ?? message.date) * SECOND,
    isCaption: message.text === undefined,
    isEdit: message.edit_date !== undefined,
    isForward: message.forward_origin !== undefined,
    quoted: quotedIn(message),
    file: largestPhoto(message) ?? remote(document) ?? remote(video, "video.mp4") ?? repliedTo,
    recording: sound && { ...remote(sound), id: sound.file_id, seconds: sound.duration, isVoiceNote: !audio },
    album,
    quietMs: quietAfter(message),
  };
}

function happeningIn(update: Update, api: Api): Neutral.Happening | undefined {
  const { callback_query: press, my_chat_member: membership, stopped_message_generation: stopped } = update;
  if (press) {
    const { chat, message_id } = press.message ?? {};
    return {
      kind: "press",
      data: press.data,
      acknowledge: (text) => api.answerCallbackQuery({ callback_query_id: press.id, text }),
      removeButtons: async () =>
        chat?.id === press.from.id &&
        api.editMessageReplyMarkup({ chat_id: chat.id, message_id, reply_markup: { inline_keyboard: [] } }),
    };
  }
  if (stopped) return { kind: "stop", isFor: (runId) => draftId(runId) === stopped.draft_id };
  if (membership?.new_chat_member.status === "member") return { kind: "unblocked" };
  const wire = update.message ?? update.edited_message;
  if (!wire || Object.keys(wire).some((field) => SERVICE_FIELD.test(field))) return undefined;
  const message = readMessage(wire);
  // A live location is edited every few seconds.
  if (message.isEdit && message.words === "") return undefined;
  if (kindOf(wire)) return { kind: "message", message };
  return { kind: "unreadable", advice: "Send text, a photo, a file, a voice note or a location." };
}

/** Undefined for an update that asks nothing of Athena. `api` is for answering a press. */
export function readUpdate(update: Update, key: string, api: Api): Neutral.ChatEvent | undefined {
  const [place, happening] = [placeOf(update), happeningIn(update, api)];
  if (!place || !happening) return undefined;
  const isGroup = place.chat.type !== "private";
  const from = (update.message ?? update.edited_message)?.from;
  const id = String(isGroup && from ? from.id : place.chat.id);
  const label = from?.username ? `@${from.username}` : (from?.first_name ?? "");
  return { ...happening, key, address: addressOf(place), isGroup, speaker: { id, label } };
}
