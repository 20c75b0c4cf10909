import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { DAY, MINUTE } from "../../src/base/clock.ts";
import { manualClock, startApp } from "../support/app.ts";

test("the last day's totals equal the sum of its charges, however the clock jumps", async () => {
  const clock = manualClock();
  const { spend, db } = (await startApp({ clock })).store;
  const steps = fc.tuple(fc.integer({ min: -2000, max: 2000 }), fc.integer({ min: 1, max: 3 }), fc.nat(1000));
  for (const [minutes, userId, quarters] of await fc.sample(steps, { seed: 1, numRuns: 200 })) {
    clock.advance(minutes * MINUTE);
    db.transaction((tx) =>
      spend.add(tx, { userId, kind: "model", model: "m", tokens: 0, costUsd: null, chargedUsd: quarters / 4 }),
    );
    const sums = `SELECT total(charged_usd) FILTER (WHERE user_id = 1) AS user,
      total(charged_usd) FILTER (WHERE user_id = 1) AS owner, total(charged_usd) AS "all"
      FROM spend WHERE at > ? AND at <= ?`;
    expect(spend.lastDay(1)).toEqual(db.one(sums, clock.now() - DAY, clock.now() + DAY));
  }
});
