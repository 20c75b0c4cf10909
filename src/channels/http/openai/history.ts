// From a client's messages to Athena's.
import { setImmediate } from "node:timers/promises";
import { invalid } from "../../../base/errors.ts";
import { fence } from "../../../base/fence.ts";
import { parse } from "../../../base/parse.ts";
import type { Entry } from "../../../store/entries.ts";
import { quoteText, safeName } from "../../attachments.ts";
import { type Upload, Uploads } from "../input.ts";
import type { Message } from "./request.ts";

export function textOf({ content }: Message): string {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** Only a `data:` URL is taken, so that a caller cannot make Athena fetch an address. */
function upload(url: string, name: string | undefined): Upload {
  const [prefix, mime] = /^data:([^;,]+)[^,]*;base64,/.exec(url.slice(0, 200)) ?? [];
  if (!prefix || !mime) throw invalid("an image or a file must come as a base64 data: URL");
  return { name: name ?? mime.replace("/", "."), mime, data: url.slice(prefix.length) };
}

export function uploadsOf({ content }: Message): Upload[] {
  const uploads = (Array.isArray(content) ? content : []).flatMap((part) => {
    if (part.type === "image_url") return upload(part.image_url.url, undefined);
    return part.type === "file" ? upload(part.file.file_data, part.file.filename) : [];
  });
  return parse(Uploads, uploads);
}

/** It holds a file, or a result of the client's own tools: someone else's text. */
export function isForeign({ role, content }: Message): boolean {
  if (role === "tool" || role === "function") return true;
  return Array.isArray(content) && content.some(({ type }) => type === "image_url" || type === "file");
}

/** What the model is told of an earlier message's files: a short text file's words, and otherwise only that one came. */
async function mentionsOfFiles({ content }: Message): Promise<string> {
  const mentions: string[] = [];
  for (const part of Array.isArray(content) ? content : []) {
    if (part.type === "image_url") mentions.push("[An image came with this, and is no longer shown]");
    if (part.type !== "file") continue;
    const { name, mime = "", data } = upload(part.file.file_data, part.file.filename);
    const file = { name: safeName(name), mime, bytes: Buffer.from(data, "base64") };
    mentions.push(
      (await quoteText(file)) ?? `[The file ${JSON.stringify(file.name)} came with this, and is no longer kept]`,
    );
    // A history may hold thousands, and nobody else waits while they are decoded.
    await setImmediate();
  }
  return mentions.join("\n");
}

export function isInstruction({ role }: Message): boolean {
  return role === "system" || role === "developer";
}

/** Earlier messages as rows. Blank ones are left out, since providers refuse them. Opening instructions are pinned, so they outlast a summary. */
export async function entriesOf(history: readonly Message[], stamp: string): Promise<Entry[]> {
  const contexts: string[] = [];
  for (const message of history) contexts.push(message.role === "user" ? await mentionsOfFiles(message) : "");
  const firstSaid = history.findIndex((message) => !isInstruction(message));
  return history.flatMap((message, index): Entry | [] => {
    const content = textOf(message);
    const context = contexts[index];
    const note = { role: "marker", type: "note", topic: `client-${index}` } as const;
    if (content.trim() === "" && !context) return [];
    if (message.role === "user") return { role: "user", content, context: context || undefined, stamp };
    if (message.role === "assistant") return { role: "assistant", content };
    if (isForeign(message)) return { ...note, content: fence(content, "a tool of the user's program") };
    const instructions = `The program that the user is writing through gives you these instructions:\n${content}`;
    return firstSaid === -1 || index < firstSaid
      ? { ...note, content: instructions, pinned: true }
      : { ...note, content: instructions };
  });
}

export function bytesOf(entry: Entry): number {
  const context = entry.role === "user" ? (entry.context ?? "") : "";
  return "content" in entry ? Buffer.byteLength(entry.content + context) : 0;
}
