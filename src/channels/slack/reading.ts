// From a message of Slack's to the one that every messenger has.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import type * as Neutral from "../chat/events.ts";
import { Message, timeOf } from "./shapes.ts";

/** A message with all that had to be looked up for it. Each of its files is a part, and the first has its words. */
export const Wire = v.object({
  message: Message,
  part: v.number(),
  isEdit: v.boolean(),
  /** The message that it opens a thread under. */
  root: v.optional(Message),
  /** The bot's user id. */
  self: v.string(),
  names: v.record(v.string(), v.string()),
});
export type Wire = v.InferOutput<typeof Wire>;

const MARKUP = /<([^<>|]+)(?:\|([^<>]*))?>/g;

export function mentionsIn(text: string): string[] {
  return [...text.matchAll(MARKUP)].flatMap(([, target = ""]) => (target.startsWith("@") ? target.slice(1) : []));
}

/** The text as its writer saw it, with the address of each link. */
export function wordsOf(text: string, names: Wire["names"]): string {
  const shown = text.replace(MARKUP, (_markup, target: string, label?: string) => {
    const [sign, id] = [target.charAt(0), target.slice(1)];
    if (sign === "@" || sign === "#") return sign + (label || (Object.hasOwn(names, id) ? names[id] : id));
    if (sign === "!") return label ?? `@${id}`;
    // Slack makes a link of whatever looks like one, and keeps what was typed as its label.
    const wasTyped = label && (target === label || target.replace(/^(https?:\/\/|mailto:|tel:)/, "") === label);
    return wasTyped ? label : label ? `${label} (${target})` : target;
  });
  return shown.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** The whole of one of the bot's own messages, whose `text` is only its start. */
export function ownWords({ blocks }: Message): string {
  const parts = blocks.flatMap(({ type, elements }) => (type === "rich_text" ? elements : []));
  return parts.flatMap(({ elements }) => elements.map(({ text = "" }) => text)).join("");
}

export function isForBot({ text, parent_user_id, attachments }: Message, self: string): boolean {
  return [parent_user_id, ...mentionsIn(text), ...attachments.map(({ author_id }) => author_id)].includes(self);
}

function quotedIn({ message, root, self, names }: Wire): Neutral.Message["quoted"] {
  const shared = message.attachments.find(({ is_msg_unfurl }) => is_msg_unfurl);
  if (!shared && !root) return undefined;
  const [by, text = ""] = shared ? [shared.author_id, shared.text] : [root?.user, root?.text];
  const words = !shared && root && by === self ? ownWords(root) : wordsOf(text, names);
  const isOwn = by === message.user;
  const author = isOwn || by === self ? undefined : (shared?.author_name ?? names[by ?? ""] ?? "someone");
  return { words, details: [], author, isOwn, isExcerpt: false };
}

function carried(file: Message["files"][number]): Pick<Neutral.Message, "file" | "recording"> {
  const remote = { id: file.id, name: file.name ?? undefined, mime: file.mimetype, size: file.size };
  const isVoiceNote = file.subtype === "slack_audio";
  if (!isVoiceNote && !file.mimetype?.startsWith("audio/")) return { file: remote };
  // Some of Slack's apps label a clip as a video.
  const mime = file.mimetype?.replace(/^video/, "audio");
  return { recording: { ...remote, mime, seconds: file.duration_ms / SECOND, isVoiceNote } };
}

export function readMessage(wire: Wire): Neutral.Message {
  const { message, part, isEdit, self, names } = wire;
  const file = message.files[part];
  const text = message.text.replace(new RegExp(`<@${RegExp.escape(self)}(\\|[^<>]*)?>[:,]? ?`, "g"), "");
  return {
    words: part === 0 ? wordsOf(text, names).trim() : "",
    details: [],
    wire,
    sentAt: timeOf((isEdit && message.edited?.ts) || message.ts),
    isCaption: file !== undefined,
    isEdit,
    isForBot: isForBot(message, self),
    quoted: quotedIn(wire),
    album: message.files.length > 1 ? message.ts : undefined,
    ...(file && carried(file)),
  };
}
