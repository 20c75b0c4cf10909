import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { eventReader } from "../../src/features/claude-code/stream.ts";

test("events are read however the output is cut, and whatever lies between them", () => {
  const junk = fc.oneof(fc.string({ unit: "grapheme" }), fc.json());
  const lines = fc.array(fc.tuple(junk, fc.string({ unit: "binary" })));
  return fc.assert(
    fc.property(lines, fc.integer({ min: 1, max: 50 }), (pairs, size) => {
      const events = pairs.map(([, text]) => ({ type: "assistant", message: { content: [{ text }] } }));
      const bytes = Buffer.from(pairs.map(([other], index) => `${other}\n${JSON.stringify(events[index])}\n`).join(""));
      const seen = [];
      const read = eventReader((event) => seen.push(event));
      for (let at = 0; at < bytes.length; at += size) void read(bytes.subarray(at, at + size));
      expect(seen).toEqual(events);
    }),
    { seed: 1 },
  );
});
