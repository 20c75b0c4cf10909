// Messages as Block Kit. Slack reads no markup in rich text, so nothing in a text can become a mention.
import type { KnownBlock, RichTextBlock, RichTextLink, RichTextText } from "@slack/web-api";
import { excerpt } from "../../base/text.ts";
import type { Key } from "../chat/buttons.ts";
import type { Entity, Formatted } from "../chat/split.ts";

const STYLES = { bold: "bold", italic: "italic", strikethrough: "strike", code: "code" } as const;
const BUTTON_STYLES = { success: "primary", danger: "danger" } as const;
export const BARE_ADDRESS = /(https?:\/\/[\w-][^\s<>"`|]*[\w/=#-])/g;
const NOTIFICATION_BYTES = 400;

type Leaf = RichTextText | RichTextLink;

/** A stretch of text in which no entity starts or ends. */
interface Run {
  text: string;
  within: Entity[];
}

function runsOf({ text, entities }: Formatted): Run[] {
  const edges = new Set([0, text.length, ...entities.flatMap(({ offset, length }) => [offset, offset + length])]);
  const cuts = [...edges].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((from, index) => ({
    text: text.slice(from, cuts[index + 1]),
    within: entities.filter(({ offset, length }) => offset <= from && from < offset + length),
  }));
}

function leavesOf({ text, within }: Run, links: boolean): Leaf[] {
  const has = (type: string): Entity | undefined => within.find((entity) => entity.type === type);
  const styles = Object.entries(STYLES).flatMap(([type, name]) => (has(type) ? [[name, true] as const] : []));
  const style = styles.length > 0 ? Object.fromEntries(styles) : undefined;
  if (!links || has("code") || has("pre")) return [{ type: "text", text, style }];
  const url = has("text_link")?.url;
  if (url) return [{ type: "link", url, text, style }];
  // Slack makes no link of an address in rich text.
  return text.split(BARE_ADDRESS).flatMap((part, index): Leaf[] => {
    if (index % 2 === 1 && URL.canParse(part)) return [{ type: "link", url: part, text: part, style }];
    return part === "" ? [] : [{ type: "text", text: part, style }];
  });
}

function richText(formatted: Formatted, links: boolean): RichTextBlock {
  const parts: Array<{ box: Entity | undefined; runs: Run[] }> = [];
  for (const run of runsOf(formatted)) {
    // Slack nests no boxes, so code in a quote is only code.
    const box = run.within.findLast(({ type }) => type === "pre" || type === "blockquote");
    const last = parts.at(-1);
    if (last && last.box === box) last.runs.push(run);
    else parts.push({ box, runs: [run] });
  }
  const elements = parts.map(({ box, runs }): RichTextBlock["elements"][number] => {
    const leaves = runs.flatMap((run) => leavesOf(run, links));
    if (box?.type === "pre") return { type: "rich_text_preformatted", elements: leaves };
    return { type: box ? "rich_text_quote" : "rich_text_section", elements: leaves };
  });
  return { type: "rich_text", elements };
}

function buttonRows(keys: readonly Key[][]): KnownBlock[] {
  return keys.map((row) => ({
    type: "actions",
    elements: row.map(({ label, data, style }, index) => ({
      type: "button",
      action_id: `key-${index}`,
      text: { type: "plain_text", text: label, emoji: false },
      value: data,
      style: style && BUTTON_STYLES[style],
    })),
  }));
}

export interface Body {
  /** What a notification shows. */
  text: string;
  blocks: KnownBlock[];
  parse: "none";
}

/** For a new message, which can be told to unfurl nothing. */
export function body(formatted: Formatted, keys: readonly Key[][] = []): Body {
  const start = excerpt(formatted.text, NOTIFICATION_BYTES);
  const text = start.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { text, blocks: [richText(formatted, true), ...buttonRows(keys)], parse: "none" };
}

/** For an edit, which cannot be told so. It has no link, and `notification` must be Athena's own words. */
export function linklessBody(formatted: Formatted, notification: string, keys: readonly Key[][] = []): Body {
  return { text: notification, blocks: [richText(formatted, false), ...buttonRows(keys)], parse: "none" };
}
