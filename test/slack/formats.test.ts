import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { formatted } from "../../src/channels/chat/formatted.ts";
import { plain, split } from "../../src/channels/chat/split.ts";
import { body, linklessBody } from "../../src/channels/slack/blocks.ts";
import { isSlacks } from "../../src/channels/slack/files.ts";
import { LIMITS } from "../../src/channels/slack/limits.ts";
import { wordsOf } from "../../src/channels/slack/reading.ts";
import { escaped, faultIn, leavesIn, shownIn } from "../support/fake-slack.ts";

const PIECES = [
  ..."** * _ ~~ ` > # - | [ ]( ) & &lt; < 😀 word @here <!channel> <@U1> https://example.com/a".split(" "),
  ...[" ", "\n", "\n\n", "\n> ", "\n```js\n", "\n```\n", "[link](https://example.com/b)", "**bold** ", "<!here|x>"],
];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 40 }).map((pieces) => pieces.join(""));

test("any reply keeps its text, fits Slack's limits, and can neither mention nor unfurl", () => {
  const check = (markdown, times) => {
    for (const piece of split(formatted(markdown.repeat(times)), LIMITS.room)) {
      const [post, edit] = [body(piece), linklessBody(piece, "Working…")];
      expect([shownIn(post), shownIn(edit)]).toEqual([piece.text, piece.text]);
      expect(faultIn(post, { mayUnfurl: false }) ?? faultIn(edit, { mayUnfurl: true })).toBeUndefined();
    }
  };
  return fc.assert(fc.property(texts, fc.constantFrom(1, 1, 1, 60), check), { seed: 24, numRuns: 200 });
});

test("styles, links, quotes and code become Slack's own elements", () => {
  const markdown = "**a _b_** [c](https://example.com/c) `d`\n\n> e\n\n```js\nhttps://example.com\n```";
  expect(body(formatted(markdown)).blocks[0].elements).toEqual([
    {
      type: "rich_text_section",
      elements: [
        { type: "text", text: "a ", style: { bold: true } },
        { type: "text", text: "b", style: { bold: true, italic: true } },
        { type: "text", text: " " },
        { type: "link", text: "c", url: "https://example.com/c" },
        { type: "text", text: " " },
        { type: "text", text: "d", style: { code: true } },
        { type: "text", text: "\n\n" },
      ],
    },
    { type: "rich_text_quote", elements: [{ type: "text", text: "e" }] },
    { type: "rich_text_section", elements: [{ type: "text", text: "\n\n" }] },
    { type: "rich_text_preformatted", elements: [{ type: "text", text: "https://example.com" }] },
  ]);
});

test("a bare address can be clicked, without the punctuation after it", () => {
  const leaves = leavesIn(body(plain("Open (http://127.0.0.1:8080/#code=a_b-).")));
  expect(leaves.map(({ url }) => url)).toEqual([undefined, "http://127.0.0.1:8080/#code=a_b-", undefined]);
});

test("whatever a person types is read back as they typed it", () => {
  const anything = fc.oneof(texts, fc.string());
  return fc.assert(
    fc.property(anything, (typed) => wordsOf(escaped(typed), {}) === typed),
    { seed: 24 },
  );
});

test.each([
  ["<@U1> and <@U2> in <#C1|general>, <!here>", "@Ada and @U2 in #general, @here"],
  ["<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"],
  ["<https://example.com/a|this page>", "this page (https://example.com/a)"],
  ["cat <http://setup.py|setup.py> to <mailto:a@example.com|a@example.com>", "cat setup.py to a@example.com"],
])("%s is read as %s", (text, words) => {
  expect(wordsOf(text, { U1: "Ada" })).toBe(words);
});

test.each([
  ["https://files.slack.com/files-pri/F1", true],
  ["http://files.slack.com/files-pri/F1", false],
  ["https://files.slack.com.example.com/F1", false],
  ["https://notslack.com/F1", false],
  ["https://files.slack.com@example.com/F1", false],
])("whether %s may be given the token: %p", (address, expected) => {
  expect(isSlacks(address, "https://slack.com/api")).toBe(expected);
});
