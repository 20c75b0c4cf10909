// What the model is told of a message. `text` is only ever the user's own words: the rest is context.
import { fence } from "../../base/fence.ts";
import { clip } from "../../base/text.ts";
import type { Content, Message, Origin } from "./updates.ts";

export interface Reading {
  text: string;
  context: string[];
  /** It holds someone else's text. */
  taints: boolean;
  /** Its context is all that it says, so it counts even where another message says the same. */
  standsAlone?: boolean;
}

const MAX_QUOTED_BYTES = 8000;
const READABLE = ["text", "photo", "document", "video", "voice", "audio", "location", "contact"] as const;
/** Things that happen in a chat and are not said to the bot. */
const SERVICE_FIELD =
  /^(pinned_message|forum_topic_|general_forum_|message_auto_delete|chat_background|write_access|connected_website|proximity_)/;

export function isReadable(content: Content): boolean {
  return READABLE.some((field) => content[field] !== undefined);
}

export function isService(message: Message): boolean {
  return Object.keys(message).some((field) => SERVICE_FIELD.test(field));
}

function nameOf({ sender_user, sender_user_name, sender_chat, chat }: Origin): string {
  return sender_user?.first_name ?? sender_user_name ?? (sender_chat ?? chat)?.title ?? "someone";
}

/** Who wrote it, if the sender did not: a forward's author, or an inline bot. */
export function otherAuthor({ forward_origin, via_bot }: Content): string | undefined {
  return forward_origin ? nameOf(forward_origin) : via_bot?.first_name;
}

export function wordsOf({ text, caption }: Content): string {
  return text ?? caption ?? "";
}

/** What the words alone do not show. */
function details(content: Content): string[] {
  const { entities, caption_entities, location, venue, contact } = content;
  const links = (entities ?? caption_entities ?? []).flatMap(({ offset, length, url }) =>
    url ? `[The words ${JSON.stringify(wordsOf(content).slice(offset, offset + length))} link to ${url} ]` : [],
  );
  return [
    ...links,
    location && `[Location: latitude ${location.latitude}, longitude ${location.longitude}]`,
    venue && `[Place: ${JSON.stringify(`${venue.title}, ${venue.address}`)}]`,
    contact &&
      `[Contact: ${JSON.stringify([contact.first_name, contact.last_name, contact.phone_number].filter(Boolean).join(" "))}]`,
  ].filter((line) => line !== undefined);
}

/** The author's name is theirs to choose, so it goes inside the fence too. */
function foreign(author: string, lines: readonly string[]): string {
  return fence([`From: ${author}`, ...lines].filter(Boolean).join("\n"), "someone else's Telegram message");
}

function repliedTo({ reply_to_message: original, external_reply, quote, from }: Message): Omit<Reading, "text"> {
  const author = external_reply ? nameOf(external_reply.origin) : original && otherAuthor(original);
  const kind = original && READABLE.find((field) => original[field] !== undefined);
  if (!quote && !kind) return { context: [], taints: false };
  const lines = [
    clip(quote?.text ?? wordsOf(original ?? {}), MAX_QUOTED_BYTES),
    ...(original ? details(original) : []),
    kind && kind !== "text" ? `[${kind}]` : "",
  ];
  const verb = quote ? "Quoting" : "In reply to";
  if (author !== undefined)
    return { context: [`[${verb} someone else's message:]`, foreign(author, lines)], taints: true };
  const whose = original?.from?.id === from?.id ? "the user's" : "your";
  return {
    context: [`[${verb} ${whose} earlier message: ${JSON.stringify(lines.filter(Boolean).join("\n"))}]`],
    taints: false,
  };
}

/** `transcript` is what its recording says. */
export function read(message: Message, transcript?: string): Reading {
  const words = [wordsOf(message), transcript].filter(Boolean).join("\n\n");
  const author = otherAuthor(message);
  if (author !== undefined) {
    const note = "[The user passed this on. It is someone else's text:]";
    const context = [note, foreign(author, [words, ...details(message)])];
    return { text: "", context, taints: true, standsAlone: message.media_group_id === undefined };
  }
  const reply = repliedTo(message);
  const notes = [
    message.edit_date !== undefined && "[The user edited an earlier message, which now reads as follows.]",
    transcript !== undefined && "[Transcribed from a recording.]",
  ].filter((note) => note !== false);
  // A voice note is the user speaking, but an audio file could be anyone.
  const taints = reply.taints || message.audio !== undefined;
  return { text: words, context: [...reply.context, ...details(message), ...notes], taints };
}

/** Several messages as one. Each part of a paste or an album repeats what it replies to, which is told once. */
export function combine(readings: readonly Reading[]): { text: string; context?: string; taints: boolean } {
  const contexts = readings
    .map(({ context }) => context.filter(Boolean).join("\n"))
    .filter((context, index, all) => readings[index]?.standsAlone === true || all.indexOf(context) === index);
  return {
    text: readings.flatMap(({ text }) => text || []).join("\n"),
    context: contexts.filter(Boolean).join("\n") || undefined,
    taints: readings.some(({ taints }) => taints),
  };
}
