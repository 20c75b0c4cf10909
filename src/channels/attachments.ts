// A user's file as a message carries it, in any channel.
import { fence } from "../base/fence.ts";
import { heicAsJpeg, isHeic } from "../base/heic.ts";
import { fitImage } from "../base/image.ts";
import { head } from "../base/text.ts";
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

/** For a message's `context`: the words of each short UTF-8 file, so that reading one takes no tool call, and which photos are unseen. */
export function quoteTextFiles(files: readonly FileData[]): string | undefined {
  const quotes = files.flatMap(({ name, bytes }, index) => {
    if (isHeic(bytes) && !files[index + 1]?.name.includes("-scaled."))
      return `[You cannot see ${name}: it is a HEIC photo, and could not be converted. Tell the user so, and ask for a JPEG.]`;
    const text = bytes.length <= MAX_QUOTED_BYTES ? new TextDecoder().decode(bytes) : "";
    return text === "" || text.includes("\0") || text.includes("\ufffd")
      ? []
      : fence(text, `the attached file ${name}`);
  });
  return quotes.join("\n") || undefined;
}
