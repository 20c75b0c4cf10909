// What the model is told of a message. `text` is only ever the user's own words: the rest is context.
import { fence } from "../../base/fence.ts";
import { clip, excerpt } from "../../base/text.ts";
import type { Account, Message } from "./events.ts";

export interface Reading {
  text: string;
  context: string[];
  /** It holds someone else's text. */
  taints: boolean;
  /** It is a forward, so its context is kept even if it is the same as another message's. */
  standsAlone?: boolean;
}

const MAX_QUOTED_BYTES = 8000;

/** People choose their own names, so the id is what tells two of them apart. */
export function nameOf({ id, label }: Account): string {
  return `${JSON.stringify(excerpt(label, 64))} (id ${id})`;
}

export function speaking(speaker: Account): Reading {
  return {
    text: "",
    context: [`[In a group chat, whose members all read your reply. ${nameOf(speaker)} writes:]`],
    taints: false,
  };
}

/** The author's name is theirs to choose, so it goes inside the fence too. */
function foreign(messenger: string, author: string, lines: readonly string[]): string {
  return fence([`From: ${author}`, ...lines].filter(Boolean).join("\n"), `someone else's ${messenger} message`);
}

function repliedTo({ quoted }: Message, messenger: string): string[] {
  if (!quoted) return [];
  const lines = [clip(quoted.words, MAX_QUOTED_BYTES), ...quoted.details].filter(Boolean);
  const verb = quoted.isExcerpt ? "Quoting" : "In reply to";
  if (quoted.author !== undefined)
    return [`[${verb} someone else's message:]`, foreign(messenger, quoted.author, lines)];
  return [`[${verb} ${quoted.isOwn ? "the user's" : "your"} earlier message: ${JSON.stringify(lines.join("\n"))}]`];
}

/** `messenger` is the title of where it was sent, and `transcript` is what its recording says. */
export function read(message: Message, messenger: string, transcript?: string): Reading {
  const { author, details, quoted, recording } = message;
  const words = [message.words, transcript].filter(Boolean).join("\n\n");
  if (author !== undefined) {
    const note = "[The user passed this on. It is someone else's text:]";
    const context = [note, foreign(messenger, author, [words, ...details])];
    return { text: "", context, taints: true, standsAlone: message.album === undefined };
  }
  const isAudioFile = recording?.isVoiceNote === false;
  const notes = [
    message.isEdit ? "[The user edited an earlier message, which now reads as follows.]" : "",
    transcript === undefined ? "" : "[Transcribed from a recording.]",
    // Only a voice note is known to be the user speaking.
    isAudioFile && transcript ? fence(transcript, "an audio file") : "",
  ];
  const taints = quoted?.author !== undefined || isAudioFile;
  const text = isAudioFile ? message.words : words;
  return { text, context: [...repliedTo(message, messenger), ...details, ...notes], taints };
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
