import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { keyOf } from "../../src/features/memory/search/keys.ts";
import { rank } from "../../src/features/memory/search/rank.ts";

test("the best few are the start of the whole ranking, with each message once and the newest of equals first", () => {
  const scope = { userId: 1, messages: 1000, passages: Array.from({ length: 20 }, (_, index) => index) };
  const key = fc.tuple(fc.nat(19), fc.nat(3)).map(([passage, place]) => keyOf(passage, place * 10, 5));
  const term = fc.uniqueArray(key).map((keys) => ({ keys: keys.sort((a, b) => a - b), messages: 10, passages: 5 }));
  return fc.assert(
    fc.property(fc.array(term, { maxLength: 4 }), fc.integer({ min: 1, max: 12 }), (terms, limit) => {
      const all = rank(scope, terms, 1000);
      expect(all.map(({ key }) => key).sort()).toEqual([...new Set(terms.flatMap(({ keys }) => keys))].sort());
      expect(all).toEqual(all.toSorted((a, b) => b.score - a.score || b.key - a.key));
      expect(rank(scope, terms, limit)).toEqual(all.slice(0, limit));
    }),
    { seed: 12 },
  );
});
