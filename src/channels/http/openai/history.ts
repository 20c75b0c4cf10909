// From a client's messages to Athena's.
import { invalid } from "../../../base/errors.ts";
import { fence } from "../../../base/fence.ts";
import { parse } from "../../../base/parse.ts";
import type { Entry } from "../../../store/entries.ts";
import { type Upload, Uploads } from "../input.ts";
import type { Message } from "./request.ts";

export function textOf({ content }: Message): string {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** Athena fetches no address on a caller's word. */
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

/** An earlier message as a row, unless it is blank, which providers refuse. As in any session, earlier files are left out. */
export function entryOf(message: Message, stamp: string): Entry | undefined {
  const content = textOf(message);
  const note = (text: string): Entry => ({ role: "marker", type: "note", topic: "client", content: text });
  if (content.trim() === "") return undefined;
  if (message.role === "user") return { role: "user", content, stamp };
  if (message.role === "assistant") return { role: "assistant", content };
  if (isForeign(message)) return note(fence(content, "a tool of the user's program"));
  return note(`The program that the user is writing through gives you these instructions:\n${content}`);
}
