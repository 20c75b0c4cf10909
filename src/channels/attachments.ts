// A user's file as a message carries it, in any channel.
import { kindOf } from "../base/documents/document.ts";
import { fence } from "../base/fence.ts";
import { heicAsJpeg, isHeic } from "../base/heic.ts";
import { fitImage } from "../base/image.ts";
import { head } from "../base/text.ts";
import type { Message } from "../engine/intake/turns.ts";
import type { FileData } from "../store/blobs.ts";

const MAX_NAME_BYTES = 100;
const UNKNOWN_TYPE = "application/octet-stream";
/** As much as one tool result may hold. It stays in the conversation, so it is paid for on every turn. */
const MAX_QUOTED_BYTES = 16 * 1024;

/** A long name loses its middle, so that it keeps its extension. */
export function safeName(given: string): string {
  const name = given
    .normalize()
    .replace(/[^\p{L}\p{M}\p{N} ._()-]/gu, "_")
    .replace(/^[. ]+/, "");
  const [extension = ""] = /\.\w{1,10}$/.exec(name) ?? [];
  return head(name.slice(0, name.length - extension.length), MAX_NAME_BYTES - extension.length) + extension || "file";
}

/** Only an image that a model takes is typed as one. A larger one, or a HEIC photo, stays as it is, beside a scaled copy. */
export async function attachmentsOf({ name: given, mime, bytes }: FileData): Promise<FileData[]> {
  const name = safeName(given);
  const picture = await fitImage((isHeic(bytes) && (await heicAsJpeg(bytes))) || bytes);
  if (picture?.bytes === bytes) return [{ name, ...picture }];
  const original = { name, bytes, mime: /^(?!image\/)[\w.+-]{1,60}\/[\w.+-]{1,100}$/.test(mime) ? mime : UNKNOWN_TYPE };
  if (!picture) return [original];
  return [original, { name: name.replace(/(\.\w+)?$/, `-scaled.${picture.mime.slice("image/".length)}`), ...picture }];
}

/** The words of a short text file, so that reading it takes no tool call. At this size it needs no thread of its own. */
export async function quoteText({ name, bytes }: FileData): Promise<string | undefined> {
  if (bytes.length > MAX_QUOTED_BYTES || kindOf(bytes) !== "text") return undefined;
  const text = await (await import("../base/documents/convert.ts")).convert({ bytes });
  return text ? fence(text, `the attached file ${name}`) : undefined;
}

/** What the model and the user are told of the files that `attachmentsOf` gave. */
export async function wordsAbout(files: readonly FileData[]): Promise<Pick<Message, "context" | "notice">> {
  const unseen = files.filter(({ bytes }, index) => isHeic(bytes) && !files[index + 1]?.name.includes("-scaled."));
  const names = unseen.map(({ name }) => name).join(", ");
  const quotes = await Promise.all(files.map(quoteText));
  if (names) quotes.push(`[You cannot see ${names}: HEIC could not be converted. If it matters, ask for a JPEG.]`);
  return {
    context: quotes.filter(Boolean).join("\n") || undefined,
    notice: names ? `I cannot see ${names}, because I could not convert it from HEIC. Please send a JPEG.` : undefined,
  };
}
