import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { clip, estimateTokens, head } from "../../src/base/text.ts";

const text = fc.string({
  unit: fc.constantFrom("a", " ", "é", "語", "😀", "\ud83d", "\ude00"),
  maxLength: 200,
  size: "max",
});

test("a clip fits, is well formed, and leaves what already fits alone", async () => {
  await fc.assert(
    fc.property(text, fc.nat(400), (whole, limit) => {
      const clipped = clip(whole, limit);
      expect(Buffer.byteLength(clipped)).toBeLessThanOrEqual(limit);
      expect(clipped.isWellFormed()).toBe(true);
      if (Buffer.byteLength(whole) <= limit) expect(clipped).toBe(whole.toWellFormed());
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a clip keeps a true start and end, and counts what is between", async () => {
  await fc.assert(
    fc.property(text, fc.integer({ min: 50, max: 200 }), (given, limit) => {
      const whole = given.toWellFormed();
      const [start, missing, end] = clip(whole, limit).split(/\n\[… (\d+) bytes left out …\]\n/);
      if (missing === undefined) return start === whole;
      return (
        whole.startsWith(start) &&
        whole.endsWith(end) &&
        Buffer.byteLength(start + end) + Number(missing) === Buffer.byteLength(whole)
      );
    }),
    { seed: 2, numRuns: 500 },
  );
});

test("a head ends between characters", () => {
  expect([3, 4, 5, 8].map((bytes) => head("a😀😀", bytes))).toEqual(["a", "a", "a😀", "a😀"]);
});

test("Japanese is estimated at a token a character", () => {
  expect([estimateTokens("word".repeat(100)), estimateTokens("語".repeat(100))]).toEqual([100, 100]);
});
