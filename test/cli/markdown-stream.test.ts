import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { MarkdownStream } from "../../src/cli/terminal/markdown-stream.ts";

/** The lines with text that a terminal is left with, once these pieces have streamed. */
function shown(pieces) {
  const lines = [];
  const write = (output) => {
    const [, up = 0, text] = /^(?:.\[(\d+)A\r.\[J)?(.*)$/s.exec(output);
    lines.splice(lines.length - up, Infinity, ...Bun.stripANSI(text).split("\n").slice(0, -1));
  };
  const stream = new MarkdownStream({ columns: 60, rows: 8, write });
  for (const piece of pieces) stream.write(piece);
  stream.finish();
  return lines.map((line) => line.trimEnd()).filter(Boolean);
}

test.each([
  ["1 High Street\nLeeds", ["1 High Street", "Leeds"]],
  ["See [it][1].\n\n[1]: https://example.com/a", ["See [it][1].", "[1]: https://example.com/a"]],
  ["True.[^1]\n\n[^1]: Wikipedia", ["True.[^1]", "[^1]: Wikipedia"]],
  ["**At https://www.a.com/_b_/~c?d=1&e**.", ["At https://www.a.com/_b_/~c?d=1&e."]],
  ["![chart](/tmp/a.png)", ["chart (/tmp/a.png)"]],
  [
    "C:\\Users\\me\\.ssh $a^*b^*$ $\\rightarrow$ **注意：**明天 $5 and $6",
    ["C:\\Users\\me\\.ssh a^*b^* → 注意：明天 $5 and $6"],
  ],
  ["|a|b|\n|-|-|\n|one<br>two|c|", ["a   │ b", "────┼──", "one │ c", "two │"]],
  ["a&#13;b", ["ab"]],
  ["Write `![a](b)`!", ["Write ![a](b)!"]],
  [
    "```\n[1]: x\n\n![a](b)\n```",
    expect.arrayContaining([expect.stringMatching(/ \[1\]: x$/), expect.stringMatching(/ !\[a\]\(b\)$/)]),
  ],
])("nothing of %j is lost", (markdown, lines) => {
  expect(shown(markdown.split(""))).toEqual(lines);
});

test("a table wider than the screen wraps inside its cells", () => {
  const lines = shown([`|name|note|\n|-|-|\n|tea|${"word ".repeat(30)}|`]);
  expect(lines.slice(2).map((line) => line.slice(0, 11))).toEqual(["tea  │ word", "     │ word", "     │ word"]);
});

test("a long block is not redrawn for each piece, and ends whole", () => {
  const frames = [];
  const stream = new MarkdownStream({ columns: 80, rows: 24, write: (text) => frames.push(text) });
  for (let piece = 0; piece < 400; piece++) stream.write("word ".repeat(25));
  stream.finish();
  expect(frames.length).toBeLessThan(200);
  expect(frames.at(-1).match(/word/g)).toHaveLength(10_000);
});

test("however a reply is cut into pieces, each word is left on the screen once, in order", () => {
  const shapes = [
    "W",
    "W\nW",
    "# W",
    "- W\n- W",
    "> W",
    "[W]: W",
    "![W](W)",
    "|W|W|\n|-|-|\n|W|W|",
    `~~~\n${"W\n\n".repeat(6)}~~~`,
  ];
  return fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...shapes), { minLength: 1 }),
      fc.integer({ min: 1, max: 40 }),
      (blocks, size) => {
        let count = 0;
        const markdown = blocks.join("\n\n").replaceAll("W", () => `w${count++}`);
        const screen = shown(markdown.match(new RegExp(`.{1,${size}}`, "gs"))).join("\n");
        expect(screen.match(/w\d+/g)).toEqual(markdown.match(/w\d+/g));
      },
    ),
    { seed: 1 },
  );
});

test.each([
  ["2*3*4, x**2 + y**2 and (a+b)*(c+d)*e"],
  ["3~5 or 7~9 days"],
  ["__init__.py, src/*.ts, lib/*.js and test/**/*.ts"],
  ["- a\n    - 2*3*4 and `5*6`", "a 2*3*4 and 5*6"],
  ["**src/**, *one*, **two**s and ~~three~~", "src/, one, twos and three"],
  ["3. tea\n7. milk\n8. rice\n12. salt"],
  ["Left:\n3. tea\n7. milk"],
  ["1. tea\n1. milk\n1. rice", "1. tea 2. milk 3. rice"],
  ["1. tea\n   1. green\n   2. black\n2. milk", "1. tea 1. green 2. black 2. milk"],
  ["| do | why |\n|-|-|\n| `ls | wc` | counts | files |", "do why ls wc counts files"],
])("a terminal shows %j with its meaning", (markdown, meaning = markdown.replaceAll("\n", " ")) => {
  let screen = "";
  const stream = new MarkdownStream({ columns: 80, rows: 24, write: (text) => (screen = text) });
  stream.write(markdown);
  const words = Bun.stripANSI(screen).split(/\s+/);
  expect(words.filter((word) => /\w/.test(word)).join(" ")).toBe(meaning.replace(" + ", " "));
});
