import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { formatted } from "../../src/channels/chat/formatted.ts";
import { plain, split } from "../../src/channels/chat/split.ts";
import { markup, room } from "../../src/channels/discord/markup.ts";
import { shown, shownText } from "./shown.ts";

const RUNS = { seed: 24, numRuns: 1000 };
const TOKENS = [
  ...Array.from("*_~`|\\[]()<>#-+.:!@ \n1aé😀"),
  ...["**", "~~", "||", "```", "> ", ">>> ", "# ", "-# ", "1. ", "word", ":smile:", "¯\\_(ツ)_/¯"],
  ...["@everyone", "@here", "<@100000000000000001>", "<@&100000000000000001>", "<t:1>", "[a](https://b.example)"],
  ...["https://example.com/a_b_c", "http://example.com/~x_(y)"],
];
const text = (maxLength) =>
  fc.array(fc.constantFrom(...TOKENS), { minLength: 1, maxLength, size: "max" }).map((tokens) => tokens.join(""));

/** Each visible character with its styles. */
function letters(stretches) {
  return stretches.flatMap(({ text, styles }) =>
    Array.from(text.replace(/\s/g, ""), (letter) => [letter, ...styles.toSorted()].join(" ")),
  );
}

function piece(stretches) {
  const whole = { text: "", entities: [] };
  for (const { text, styles } of stretches) {
    for (const type of styles) whole.entities.push({ type, offset: whole.text.length, length: text.length });
    whole.text += text;
  }
  return whole;
}

const styles = fc.oneof(fc.subarray(["bold", "italic", "strikethrough"]), fc.constantFrom(["code"], ["pre"]));

test("plain text is shown as it was written, with no style and no mention", () => {
  return fc.assert(
    fc.property(text(30), (written) => {
      const content = markup(plain(written));
      expect(letters(shown(content))).toEqual(letters([{ text: written, styles: [] }]));
    }),
    RUNS,
  );
});

test("every character is shown in its own styles, whatever stands beside it", () => {
  return fc.assert(
    fc.property(fc.array(fc.record({ text: text(5), styles }), { maxLength: 5 }), (stretches) => {
      expect(letters(shown(markup(piece(stretches))))).toEqual(letters(stretches));
    }),
    RUNS,
  );
});

test("a link leads where it was meant to, whatever its words are", () => {
  return fc.assert(
    fc.property(
      text(5).filter((written) => !written.includes("\n") && written.trim() !== ""),
      (written) => {
        const url = "https://example.com/x_y";
        const content = markup({
          text: written,
          entities: [{ type: "text_link", offset: 0, length: written.length, url }],
        });
        const asLink = letters([{ text: written, styles: [`link ${url}`] }]);
        const spelledOut = letters([{ text: `${written} (${url})`, styles: [] }]);
        expect([asLink, spelledOut]).toContainEqual(letters(shown(content)));
      },
    ),
    RUNS,
  );
});

test("the pieces of any reply fit a message, marks included", () => {
  return fc.assert(
    fc.property(text(60), (markdown) => {
      for (const whole of [formatted(markdown.repeat(60)), plain(markdown.repeat(60))])
        for (const part of split(whole, room)) expect(markup(part).length).toBeLessThanOrEqual(2000);
    }),
    { ...RUNS, numRuns: 100 },
  );
});

test.each([
  ["# Title\n\n**bold**, *both **ways***", "**Title**\n\n**bold**, *both* ***ways***"],
  ["> one\n> two\n\nafter", "> one\n> two\n\nafter"],
  ["```ts\nconst a = b * c;\n```", "```ts\nconst a = b * c;\n```"],
  ["[the docs](https://example.com/a_(b))", "[the docs](<https://example.com/a_%28b%29>)"],
  ["[https://bank.example](https://other.example/)", "<https://bank.example> (<https://other.example/>)"],
  ["(see https://example.com/a_b).", "(see <https://example.com/a_b>)."],
  ["3. third", "3\\. third"],
])("%j is sent as %j", (markdown, content) => {
  expect(markup(formatted(markdown))).toBe(content);
});

test("a code block that is cut is closed and opened again", () => {
  const code = Array.from({ length: 400 }, (_, line) => `print(${line} * 2)`).join("\n");
  const parts = split(formatted(`\`\`\`py\n${code}\n\`\`\``), room).map(markup);
  expect(parts.length).toBe(3);
  for (const part of parts) expect(part).toMatch(/^```py\n[^`]+\n```$/);
  expect(parts.map(shownText).join("\n")).toBe(code);
});

test("a link whose address all but fills a message still gets through", () => {
  for (const length of [1880, 2000]) {
    const url = `https://example.com/${"a".repeat(length)}`;
    const parts = split(formatted(`> ***~~[😀 ${"word ".repeat(30)}](${url})~~***`), room).map(markup);
    expect(Math.max(...parts.map((part) => part.length))).toBeLessThanOrEqual(2000);
    expect(parts.join("").match(/word/g).length).toBe(30);
    expect(parts[0].includes(url)).toBe(length === 1880);
  }
});
