import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { richText } from "../../src/channels/telegram/rich.ts";

test("blocks are lines, and styled words stay in theirs", () => {
  const paragraph = (text) => ({ type: "paragraph", text });
  const blocks = [
    { type: "heading", text: "Plan", size: 1 },
    paragraph([
      "Buy ",
      { type: "bold", text: "oat" },
      " milk ",
      { type: "url", text: "here", url: "https://a.example" },
    ]),
    { type: "list", items: [{ label: "1.", blocks: [paragraph("first")] }] },
    { type: "table", cells: [[{ text: "a" }, { text: "b" }]] },
    { type: "photo", photo: [{ file_id: "f" }], caption: { text: "A cat" } },
  ];
  expect(richText({ blocks })).toBe("Plan\nBuy oat milk here (https://a.example)\n1. first\na | b\nA cat");
});

test("no neighbour of any shape hides a block's words", async () => {
  const hidesNothing = (other, text) => richText({ blocks: [other, { text: [{ text }] }, other] }).includes(text);
  await fc.assert(fc.property(fc.jsonValue(), fc.string(), hidesNothing), { seed: 1 });
});
