// Finds TeX formulas, so that nothing in one is read as Markdown.
import type { MarkdownIt, StateBlock, StateInline } from "markdown-it";
import { matchHere } from "./literals.ts";

const MAX_LINES = 60;
const CLOSERS = new Map([
  ["$$", "$$"],
  ["\\[", "\\]"],
]);

/** Each stops at the next delimiter of its kind, so text with many of them is still read once. */
const FORMS = [
  // Dollars hug a formula and touch no word outside it, unlike those of "$5 and $6" or "$HOME/$USER".
  { pattern: /(?<![A-Za-z\d$])\$(?!\s)((?:[^$`\\\n]|\\.){1,2000})(?<!\s)\$(?![A-Za-z\d${(])/y, isDisplayed: false },
  { pattern: /(?<!\$)\$\$((?:[^$`\\]|\\[^]){1,4000})\$\$(?![$\d])/y, isDisplayed: true },
  { pattern: /\\\(((?:[^`\\\n]|\\[^()]){1,2000})\\\)/y, isDisplayed: false },
  // With no space or sign of TeX inside, as in \[1\], these are escaped brackets.
  { pattern: /\\\[(?=\s|[^\]]{0,40}[=^_]|[^\]]{0,40}\\[a-z])((?:[^`\\]|\\[^[\]]){1,4000})\\\]/y, isDisplayed: true },
];

function formula(state: StateInline, silent: boolean): boolean {
  for (const { pattern, isDisplayed } of FORMS) {
    const [written, tex] = matchHere(pattern, state) ?? [];
    if (!written || !tex?.trim()) continue;
    if (!silent) {
      const type = isDisplayed ? "displayed_formula" : "formula";
      Object.assign(state.push(type, "math", 0), { content: tex.trim(), markup: written });
    }
    state.pos += written.length;
    return true;
  }
  return false;
}

/** Makes one paragraph of a formula's lines, of which "=" would otherwise make a heading and "+ x" a list. */
function formulaLines(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number): string => state.getLines(line, line + 1, state.blkIndent, false).trim();
  const closer = CLOSERS.get(lineAt(first));
  if (!closer) return false;
  for (let last = first + 1; last < Math.min(end, first + MAX_LINES) && !state.isEmpty(last); last++) {
    if (!lineAt(last).endsWith(closer)) continue;
    if (silent) return true;
    state.line = last + 1;
    state.push("paragraph_open", "p", 1);
    const content = state.getLines(first, state.line, state.blkIndent, false).trim();
    Object.assign(state.push("inline", "", 0), { content, children: [] });
    state.push("paragraph_close", "p", -1);
    return true;
  }
  return false;
}

export function formulas(parser: MarkdownIt): void {
  parser.inline.ruler.after("text", "formula", formula);
  parser.block.ruler.after("fence", "formula", formulaLines, { alt: ["paragraph"] });
}
