// Marks that Markdown would swallow, though in a chat they are part of what is said.
import type { MarkdownIt, StateInline } from "markdown-it";

/** 2*3*4 and x**2 are sums, a^* is a superscript, src/*.ts a pattern and __init__ a name. */
const LITERAL_MARKS =
  /(?<=[A-Za-z\d)])(?:\*(?=[A-Za-z\d(])|\*\*(?=\d))|(?<=\^)\*(?!\*)|(?<=\/)\*+(?=[./][\w*])|__[a-z][a-z_]{0,30}__/y;
/** Emphasis may end inside a word, as in **two**s, but x**y begins none. */
const INSIDE_WORD = /(?<=[A-Za-z\d])\*+[A-Za-z\d]/y;

/** What comes before a backslash of a Windows path: a drive and names, a %VARIABLE%, "..", "~" or a \name. */
const PATH_SO_FAR = String.raw`\b[A-Za-z]:(?:\\.{0,120}(?<![\s\\]))?|\w%|(?<!\S)(?:\.\.?|~)|(?<!\\)\\[\p{L}\p{N}.][^\\\n]{0,60}(?<!\s)`;
const LITERAL_BACKSLASH = new RegExp(
  [
    // In a path, with the marks that begin the next name.
    String.raw`(?<=${PATH_SO_FAR})\\(?!\\)(?:_+|\*(?=\.))?`,
    // The start of \\server\share.
    String.raw`(?<!\S)\\\\(?=[\w.$?-]{1,60}\\[^\\])`,
    // A dot needs escaping only where it would end a list's number.
    String.raw`\\(?=\.\S)`,
  ].join("|"),
  "uy",
);

/** What a sticky pattern matches at the parser's place, if that ends within the text being parsed. */
export function matchHere(pattern: RegExp, { src, pos, posMax }: StateInline): RegExpExecArray | undefined {
  pattern.lastIndex = pos;
  const match = pattern.exec(src);
  return match && pattern.lastIndex <= posMax ? match : undefined;
}

export function literals(parser: MarkdownIt): void {
  parser.inline.ruler.before("escape", "backslash", (state, silent) => {
    const text = state.src[state.pos] === "\\" && matchHere(LITERAL_BACKSLASH, state)?.[0];
    if (!text) return false;
    if (!silent) state.pending += text;
    state.pos += text.length;
    return true;
  });

  parser.inline.State = class extends parser.inline.State {
    override scanDelims(start: number, canSplitWord: boolean): ReturnType<StateInline["scanDelims"]> {
      const marks = super.scanDelims(start, canSplitWord);
      if (matchHere(LITERAL_MARKS, this)) return { ...marks, can_open: false, can_close: false };
      return matchHere(INSIDE_WORD, this) ? { ...marks, can_open: false } : marks;
    }
  };
}
