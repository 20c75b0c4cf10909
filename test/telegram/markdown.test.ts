import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { safeName } from "../../src/channels/attachments.ts";
import { formatted } from "../../src/channels/chat/formatted.ts";
import { plain, split } from "../../src/channels/chat/split.ts";
import { LIMITS } from "../../src/channels/telegram/limits.ts";
import { entityLoss, textRefusal } from "../support/telegram-rules.ts";

const styled = ({ text, entities }) =>
  entities.map(({ type, offset, length, url, language }) =>
    [type, text.slice(offset, offset + length), url ?? language].filter(Boolean).join("|"),
  );

test.each([
  ["**b** *i* ~~s~~ `c`", "b i s c", ["bold|b", "italic|i", "strikethrough|s", "code|c"]],
  ["# Title\ntext", "Title\n\ntext", ["bold|Title"]],
  ["```py\nif a:\n\tb\n```", "if a:\n    b", ["pre|if a:\n    b|py"]],
  ["> a\n>\n> > b\n\nc", "a\n\nb\n\nc", ["blockquote|a\n\nb"]],
  ["3. a\n   - b\n   - [x] c\n4. d\n\ne", "3. a\n   • b\n   ☑ c\n4. d\n\ne", []],
  ["|a|n|\n|-|-:|\n|猫|10|", "a  |  n\n---+---\n猫 | 10", ["pre|a  |  n\n---+---\n猫 | 10"]],
  ["[a `b`](https://x.example/?p=1&amp;q=2)", "a b", ["text_link|a b|https://x.example/?p=1&q=2"]],
  ["![cat](https://x.example/c.png)", "cat", ["text_link|cat|https://x.example/c.png"]],
  ["[a][ref] **b**\n\n[ref]: https://x.example/", "a b", ["text_link|a|https://x.example/", "bold|b"]],
  ["[pay](tg://resolve?domain=x)", "pay (tg://resolve?domain=x)", []],
  ["**a `b` c**", "a b c", ["bold|a ", "code|b", "bold| c"]],
  ["a * b, snake_case_name, 2*3*4, x**2+y**2, ~5 or ~6", "a * b, snake_case_name, 2*3*4, x**2+y**2, ~5 or ~6", []],
  [
    "3~5 days or 10~20, ~~never~~ ~~**this**~~",
    "3~5 days or 10~20, never this",
    ["strikethrough|never", "strikethrough|this", "bold|this"],
  ],
  ["需要3~5天，大约10~20元", "需要3~5天，大约10~20元", []],
  ["a/*.ts, b/*.js", "a/*.ts, b/*.js", []],
  ["src/**/*.ts and test/**/*.ts", "src/**/*.ts and test/**/*.ts", []],
  ["3. Bronze\n2. [Silver](x)\n1. **Gold**", "3. Bronze\n2. Silver (x)\n1. Gold", ["bold|Gold"]],
  ["2019. Moved\n2024. Married", "2019. Moved\n2024. Married", []],
  ["1. a\n   1. a\n   1. a\n1. a\n1. a", "1. a\n   1. a\n   2. a\n2. a\n3. a", []],
  ["__init__.py is __Not Here__", "__init__.py is Not Here", ["bold|Not Here"]],
  ["<div>R&amp;D</div> https://x.example/_a_/b", "<div>R&D</div> https://x.example/_a_/b", []],
  ["**a**\n\n[1]: https://x.example/source", "a\n\n[1]: https://x.example/source", ["bold|a"]],
  ["|a|\n|-|\n|b|surplus|", "a\n---------\nb|surplus", ["pre|a\n---------\nb|surplus"]],
  ["**注意：**明天 $\\rightarrow$ $\\hat{x}$", "注意：明天 → \\hat{x}", ["bold|注意：", "code|\\hat{x}"]],
  ["|a|b|\n|-|-|\n|1<br>2|3|", "a | b\n--+--\n1 | 3\n2 |", ["pre|a | b\n--+--\n1 | 3\n2 |"]],
])("renders %j", (markdown, text, entities) => {
  const rendered = formatted(markdown);
  expect(rendered.text).toBe(text);
  expect(styled(rendered)).toEqual(entities);
});

test("a cut prefers a blank line, and code goes on in the next message", () => {
  const [a, b] = ["a".repeat(3000), "b\n".repeat(1000).trim()];
  expect(split(formatted(`\`\`\`js\n${a}\n\n${b}\n\`\`\``), LIMITS.room).map(styled)).toEqual([
    [`pre|${a}\n\n|js`],
    [`pre|${b}|js`],
  ]);
});

test("long addresses are spread over messages", () => {
  const parts = split(formatted(`[a](https://x.example/${"p".repeat(1500)}) `.repeat(20)), LIMITS.room);
  expect(parts.map(({ text, entities }) => textRefusal(text, entities))).toEqual(Array(4).fill(undefined));
});

test("nesting too deep to walk is shown as written", () => {
  expect(formatted(`${"> ".repeat(30_000)}deep`).text).toContain("deep");
});

const SYNTAX = [
  ..."* ** *** _ __ ~~ ` `` [ ] ( ) ! | \\ < > &amp; &#0; : \t \r \u0001 \u200b \ud83d 😀 🇳🇴 👩‍👩‍👧 e\u0301".split(" "),
  ...[
    " ",
    " ",
    "\n",
    "\n\n",
    "\n```\n",
    "\n```js x\n",
    "\n> ",
    "\n- ",
    "\n   1. ",
    "\n# ",
    "\n    ",
    "\n---\n",
    "\n[d]: ",
  ],
  ...["\n|a|b|\n|-|-|\n|", "](https://x.example/a)", "](/tmp/a)", "](http://vm:80)", "](<>)", " https://x.example/"],
];
const WORD = Symbol("a numbered word");
const piece = fc.oneof(
  { weight: 12, arbitrary: fc.constantFrom(...SYNTAX) },
  { weight: 6, arbitrary: fc.constant(WORD) },
  { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 4 }) },
);
const stretch = fc.tuple(fc.array(piece, { maxLength: 30, size: "max" }), fc.constantFrom(1, 1, 1, 2, 150));

test("any Markdown becomes messages that Telegram takes whole, with no word lost", () => {
  const visible = (text) => text.replace(/[\s\p{Cc}\p{DI}\u2800]/gu, "");
  const check = (stretches) => {
    const words = [];
    const markdown = stretches
      .flatMap(([pieces, times]) => Array(times).fill(pieces).flat())
      .map((one) => (one === WORD ? words[words.push(`w${words.length}w`) - 1] : one))
      .join("");
    const whole = formatted(markdown);
    const parts = split(whole, LIMITS.room);
    for (const { text, entities } of parts) expect(textRefusal(text, entities) ?? entityLoss(entities)).toBeUndefined();
    expect(visible(parts.map(({ text }) => text).join(""))).toBe(visible(whole.text));
    const data = whole.entities.map(({ url, language }) => `${url} ${language}`);
    const shown = new Set([whole.text, ...data].join(" ").match(/w\d+w/g));
    expect(words.filter((word) => !shown.has(word))).toEqual([]);
  };
  return fc.assert(fc.property(fc.array(stretch, { maxLength: 4 }), check), {
    seed: 3,
    numRuns: 1000,
  });
});

test("any text is cut between graphemes", () => {
  const segmenter = new Intl.Segmenter();
  const check = (before, tail) => {
    const text = "a".repeat(before) + tail.join("");
    const parts = split(plain(text), LIMITS.room).map((part) => part.text);
    expect(parts.join("")).toBe(text);
    expect(segmenter.segment(text).containing(parts[0].length)?.index ?? text.length).toBe(parts[0].length);
  };
  const tail = fc.array(fc.constantFrom("🇳🇴", "👩‍👩‍👧", "e\u0301", "👍🏽", "क्षि"), { minLength: 1 });
  return fc.assert(fc.property(fc.integer({ min: 4070, max: 4096 }), tail, check), { seed: 3 });
});

test("any file name becomes a safe one", () => {
  expect(["../a b/é$.tar.gz", "...", `${"x".repeat(300)}.pdf`].map(safeName)).toEqual([
    "_a b_é_.tar.gz",
    "file",
    `${"x".repeat(96)}.pdf`,
  ]);
  const check = (name) => {
    expect(safeName(name)).toMatch(/^(?!\.)[\p{L}\p{M}\p{N} ._()-]+$/u);
    expect(Buffer.byteLength(safeName(name))).toBeLessThanOrEqual(100);
  };
  return fc.assert(fc.property(fc.string({ unit: "binary", maxLength: 150, size: "max" }), check), { seed: 3 });
});
