import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { plainFormula } from "../../src/base/markdown/plain-formula.ts";
import { readMarkdown } from "../../src/base/markdown/read.ts";

const { raw } = String;

/** All that a tree holds, with each style as `type(…)`. */
function outline(node) {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return node.map(outline).join("");
  if (node.type === "paragraph") return outline(node.children);
  if (node.type === "table") return node.rows.map((row) => row.map(outline).join("¦")).join("\n");
  if (node.type === "list")
    return node.items.map((item) => `${item.number ?? "•"} ${outline(item.children)};`).join("");
  const about = node.href ?? node.language;
  return `${node.type}(${outline(node.children ?? node.tex ?? node.text ?? "")}${about ? ` ${about}` : ""})`;
}
const read = (markdown) => outline(readMarkdown(markdown));

test.each([
  raw`C:\Users\me\.ssh`,
  raw`C:\Users\John Doe\.config\_old\$Recycle.Bin\(1)\#2`,
  raw`\\server\share\.git and %APPDATA%\_x and ..\..\.env`,
  raw`C:\app\__pycache__\a, C:\*.txt and D:\*.log`,
  "C:\\temp\\\nnext",
  raw`\d+\.\d+`,
  "$5 and $6, $5-$6, US$5 or 6$, $5/$6",
  "$HOME/$USER and $PATH:$HOME",
  "Prices run from $$ to $$$.",
  "2*3*4, x**y + a**b, a^*b^*, __init__, 3~5 or 7~9",
  "[^1]: A footnote",
])("%s is read as it was written", (text) => {
  expect(read(text)).toBe(text);
});

test.each([
  [raw`\*a\* \_b\_ \$5 \[1\] 1\. c`, "*a* _b_ $5 [1] 1. c"],
  [raw`**C:\Users\me\** b`, raw`strong(C:\Users\me\) b`],
  ["**注意：**明天，**「a」**です", "strong(注意：)明天，strong(「a」)です"],
  [raw`$a^*b^*$, \(x_1 * y_1\) and \[a=b\]`, "formula(a^*b^*), formula(x_1 * y_1) and formula(a=b)"],
  ["$5 buys $x$", "$5 buys formula(x)"],
  ["So:\n$$\na\n=\n- b\n$$", "So:formula(a\n=\n- b)"],
  ["`$x$ <br>`", "code($x$ <br>)"],
  ["|a|b|\n|-|-|\n|1<br>2|3<BR />4|", "a¦b\n1\n2¦3\n4"],
  ["> |a|b|\n> |-|-|\n> |`x | y`|$|z|$|\n> |1|2|3|", "quote(a¦b\ncode(x | y)¦formula(|z|)\n1¦2|3)"],
  ["1. a\n2. b\n1. c", "1 a;2 b;1 c;"],
  ["```js app.js\nx\n```", "app.jspre(x js)"],
  ['[a](b "c") [d]\n\n[d]: e\n[d]: f', "link(a b) (c) link(d e)[d]: f"],
])("%j keeps its meaning", (markdown, meaning) => {
  expect(read(markdown)).toBe(meaning);
});

test.each([
  [raw`\rightarrow`, "→"],
  [raw`E = mc^2 \approx 9 \times 10^{16}\,\text{J}`, "E = mc² ≈ 9 × 10¹⁶ J"],
  [raw`x^{n+1} = \frac{a+b}{2} - \sqrt{2}`, "x^(n+1) = (a+b)/2 - √2"],
  [raw`20^\circ \pm 5\%`, "20° ± 5%"],
  [raw`1\frac{1}{2}`, undefined],
  [raw`\frac{1}{2}x`, undefined],
  [raw`\sqrt{2}3`, undefined],
  [raw`\begin{matrix}a\\b\end{matrix}`, undefined],
])("the formula %s is the text %j, or else code", (tex, text) => {
  expect(plainFormula({ tex })).toEqual(text ?? { type: "code", text: tex });
});

test.each([
  ["emphasis 3,000 deep", `${"*a ".repeat(3000)}${"b* ".repeat(3000)}`],
  ["quotes 200 deep", `${"> ".repeat(200)}a`],
  ["120 columns and 22,000 short rows", `${"|a".repeat(120)}|\n${"|-".repeat(120)}|\n${"|b\n".repeat(22_000)}`],
  ["a wide table with one very tall cell", `${"|a".repeat(120)}|\n${"|-".repeat(120)}|\n|${"b<br>".repeat(100)}`],
  ["over 100,000 characters", "**a** ".repeat(17_000)],
])("a reply of %s is plain text", (_, markdown) => {
  expect(readMarkdown(markdown)).toEqual([{ type: "paragraph", children: [markdown] }]);
});

test("no visible character is lost, apart from Markdown's own marks", () => {
  const signs = "é 猫 я 😀 ½ ： → ? % @ Z".split(" ");
  const marks = [
    ...raw`* ** _ __ ~ ~~ [ ] ( ) ![ ]( | \ $ $$ \( \) \[ \] ^ " : # <br>`.split(" "),
    ...["`", " ", " ", "\t", "\n", "\n\n", "\n```", "\n> ", "\n- ", "\n  1. ", "\n# ", "\n    ", "\n---\n", "\n$$\n"],
    ...["\n[d]: ", "[d]", "\n|a|b|\n|-|-|\n|", "C:\\"],
  ];
  const piece = fc.oneof(fc.constantFrom(...marks), fc.constantFrom(...marks), fc.constantFrom(...signs));
  const check = (pieces) => {
    const markdown = pieces.join("");
    const kept = read(markdown);
    expect(signs.filter((sign) => kept.split(sign).length < markdown.split(sign).length)).toEqual([]);
  };
  return fc.assert(fc.property(fc.array(piece, { maxLength: 40, size: "max" }), check), { seed: 1, numRuns: 3000 });
});
