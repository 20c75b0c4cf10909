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

function styled(text: string, styles: readonly Entity[]): string {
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

interface Stretch {
  start: number;
  end: number;
  /** Its markup, were it to stop there. It holds only until the next stretch is asked for. */
  upTo: (end: number) => string;
}

/** Each stretch of a text in which no style begins or ends. */
function* stretches({ text, entities }: Formatted): Generator<Stretch> {
  let styles: Entity[] = [];
  let [next, start, lastMark, wasQuoted] = [0, 0, "", false];
  while (start < text.length) {
    for (let entity = entities[next]; entity && entity.offset <= start; entity = entities[++next]) styles.push(entity);
    styles = styles.filter(({ offset, length }) => start < offset + length);
    const ends = styles.map(({ offset, length }) => offset + length);
    const end = Math.min(text.length, entities[next]?.offset ?? Infinity, ...ends);
    const isQuoted = styles.some(({ type }) => type === "blockquote");
    const upTo = (stop: number): string => {
      const marked = styled(text.slice(start, stop), styles);
      const piece = isQuoted ? (wasQuoted ? "" : "> ") + marked.replaceAll("\n", "\n> ") : marked;
      return /^(?:[*~`]{2}|!\[)/.test(lastMark + piece.slice(0, 1)) ? GAP + piece : piece;
    };
    yield { start, end, upTo };
    [lastMark, start, wasQuoted] = [upTo(end).slice(-1), end, isQuoted];
  }
}

export function markup(text: Formatted): string {
  return Array.from(stretches(text), ({ end, upTo }) => upTo(end)).join("");
}

/** How much of a text fits in one message, marks and escapes included. */
export function room({ text, entities }: Formatted): number {
  let left = MAX_MARKUP;
  for (const { start, end, upTo } of stretches({ text: text.slice(0, MAX_MARKUP), entities })) {
    const { length } = upTo(end);
    if (length > left) {
      let [fitting, tooLong] = [start, end];
      while (tooLong - fitting > 1) {
        const middle = (fitting + tooLong) >> 1;
        if (upTo(middle).length <= left) fitting = middle;
        else tooLong = middle;
      }
      return fitting;
    }
    left -= length;
  }
  return MAX_MARKUP;
}
