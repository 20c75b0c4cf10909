// Text with entities, as Discord's Markdown. Whatever no entity asks for is escaped, so it shows as it was written.
import type { Entity, Formatted } from "../chat/split.ts";

const MAX_MESSAGE = 2000;
/** A piece that is cut short can need a few more marks than the longer one that was measured. */
const MAX_MARKUP = MAX_MESSAGE - 10;
/** A longer address leaves no room in a message for the link's words. */
const MAX_URL = 1900;
/** Invisible. It keeps apart marks that Discord would read as one. */
const GAP = "\u200b";
const MARKS = [
  ["bold", "**"],
  ["italic", "*"],
  ["strikethrough", "~~"],
] as const;
const BARE_URL = /(https?:\/\/(?:[^\s<>[\]\\*`|~]|~(?!~))*[\p{L}\p{N}/=_#)-])/u;
/** Styles, mentions, emoji names, and what begins a heading, a quote or a list. */
const SPECIAL = /[\\*_~`|[\]<]|@(?=everyone|here)|:(?=[\w+-]+:)|(?=[#>+-])(?<=^ *).|(?=\.)(?<=^ *\d+)\./gm;

function escaped(text: string): string {
  return text.replace(SPECIAL, "\\$&");
}

/** Discord would show a backslash inside an address, so an address goes whole between angle brackets. */
function prose(text: string): string {
  return text
    .split(BARE_URL)
    .map((part, index) => {
      if (index % 2 === 0) return escaped(part);
      const url = part.includes("(") ? part : part.replace(/\)+$/, "");
      return `<${url}>${part.slice(url.length)}`;
    })
    .join("");
}

function link(words: string, url: string): string {
  const safe = url.replace(/[\s<>()\\*`|~]/g, (mark) => `%${Buffer.from(mark).toHex().replace(/..\B/g, "$&%")}`);
  if (safe.length > MAX_URL || words === url) return prose(words);
  // Between a link's brackets, neither an escape nor another address is shown as meant.
  return prose(words) === words ? `[${words}](<${safe}>)` : `${prose(words)} (<${safe}>)`;
}

/** Discord's marks must touch their words and stay on one line. */
function styledLine(line: string, styles: readonly Entity[]): string {
  const words = line.trim();
  if (words === "") return line;
  const url = styles.find(({ type }) => type === "text_link")?.url;
  let marked = url === undefined ? prose(words) : link(words, url);
  if (marked.endsWith("~")) marked += GAP;
  for (const [type, mark] of MARKS) if (styles.some((style) => style.type === type)) marked = mark + marked + mark;
  return line.replace(words, () => marked);
}

/** A stretch of text in which no style begins or ends. */
function run(text: string, styles: readonly Entity[]): string {
  const code = styles.find(({ type }) => type === "code" || type === "pre");
  if (!code) return text.replace(/[^\n]+/g, (line) => styledLine(line, styles));
  if (text.trim() === "") return text;
  if (code.type === "pre") {
    const language = /^[\w+#.-]+$/.exec(code.language ?? "")?.[0] ?? "";
    return `\`\`\`${language}\n${text.replace(/`(?=``)/g, `\`${GAP}`)}\n\`\`\``;
  }
  if (!text.includes("`")) return `\`${text}\``;
  return `\`\`${text.replace(/^(?=`)|(?<=`)(?=`|$)/g, GAP)}\`\``;
}

export function markup({ text, entities }: Formatted): string {
  const shown = entities.filter(({ offset }) => offset < text.length);
  const edges = shown.flatMap(({ offset, length }) => [offset, Math.min(offset + length, text.length)]);
  let [result, start, wasQuoted] = ["", 0, false];
  for (const end of new Set([...edges, text.length].sort((a, b) => a - b))) {
    if (end === start) continue;
    const styles = shown.filter(({ offset, length }) => offset <= start && start < offset + length);
    const isQuoted = styles.some(({ type }) => type === "blockquote");
    let piece = run(text.slice(start, end), styles);
    if (isQuoted) piece = (wasQuoted ? "" : "> ") + piece.replaceAll("\n", "\n> ");
    const touches = /^[*~`][*~`]|^!\[/.test(result.slice(-1) + piece.slice(0, 1));
    result += touches ? GAP + piece : piece;
    [start, wasQuoted] = [end, isQuoted];
  }
  return result;
}

/** How much of a text fits in one message, marks and escapes included. */
export function room({ text, entities }: Formatted): number {
  const near = entities.filter(({ offset }) => offset < MAX_MARKUP);
  const fits = (length: number): boolean =>
    markup({ text: text.slice(0, length), entities: near }).length <= MAX_MARKUP;
  let [fitting, tooLong] = [2, Math.min(text.length, MAX_MARKUP)];
  if (fits(tooLong)) return tooLong;
  while (tooLong - fitting > 1) {
    const middle = (fitting + tooLong) >> 1;
    if (fits(middle)) fitting = middle;
    else tooLong = middle;
  }
  return fitting;
}
