// What happens in the user's chats while they look at something else.
import { readMarkdown } from "../../../base/markdown/read.ts";
import { textOf } from "../../../base/markdown/text.ts";
import type { Block } from "../../../base/markdown/tree.ts";
import type { Activity, Timeline } from "../../http/shapes.ts";
import { get, outdate } from "./api.ts";
import { subscribe } from "./stream.ts";
import { toast } from "./ui/toasts.tsx";

function wordsOf(block: Block): string[] {
  if (block.type === "paragraph" || block.type === "heading") return [textOf(block.children)];
  if (block.type === "quote") return block.children.flatMap(wordsOf);
  if (block.type === "list") return block.items.flatMap(({ children }) => children.flatMap(wordsOf));
  if (block.type === "table") return block.rows.flat().map(textOf);
  return block.type === "pre" ? [block.text] : [];
}

/** A model's reply is Markdown, which can only be read from the whole of it. */
async function gist(sessionId: string, headline: string): Promise<string> {
  const page = await get<Timeline>(`/sessions/${sessionId}/timeline?limit=1`).catch(() => undefined);
  const newest = page?.items[0];
  return (newest?.type === "assistant" && readMarkdown(newest.text).flatMap(wordsOf).join(" ")) || headline;
}

export function followNews(onChange: () => void): () => void {
  let isFirst = true;
  const activity = ({ session_id, name, text }: Activity): void => {
    const link = { label: `Open “${name}”`, href: `#/chat/${session_id}` };
    onChange();
    if (text && location.hash !== link.href) void gist(session_id, text).then((words) => toast({ text: words, link }));
  };
  const onConnection = (isUp: boolean): void => {
    onChange();
    // Anything may have changed in the gap, even who is signed in.
    if (isUp && !isFirst) outdate();
    isFirst = false;
  };
  return subscribe({ path: () => "/events", on: { activity }, onConnection });
}
