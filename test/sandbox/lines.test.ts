import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { lineSplitter, linesOf } from "../../src/base/lines.ts";

const line = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\r", " "), minLength: 1 });

test("lines come out whole, wherever the chunks were cut", () =>
  fc.assert(
    fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 9 }), fc.boolean(), async (lines, size, ended) => {
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join("")).subarray(0, ended ? undefined : -1);
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      expect(await Array.fromAsync(linesOf(ReadableStream.from(chunks), 100))).toEqual(lines);
    }),
    { seed: 1 },
  ));

test("a line over the limit stops growing, or is refused", () => {
  const chunks = ["abc", "def", "ghi", "\nnext\n"].map((text) => Buffer.from(text));
  expect(chunks.flatMap(lineSplitter(4))).toEqual(["abcdef", "next"]);
  expect(() => chunks.flatMap(lineSplitter(4, () => new Error("too long")))).toThrow("too long");
});
