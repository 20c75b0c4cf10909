import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { fence, unfenced } from "../../src/base/fence.ts";

test("a person is shown fenced text exactly as it was written, even if it imitates a fence", async () => {
  const piece = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\n", "\r\n", "\u2028", "$2", fence("a", "b")));
  const text = fc.array(piece).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.asyncProperty(text, text, text, async (first, second, source) => {
      expect(unfenced(`Note\n${fence(first, source)}\n${fence(second, source)}`)).toBe(`Note\n${first}\n${second}`);
    }),
    { seed: 1 },
  );
});
