import { expect, test } from "bun:test";
import { soak } from "./soak.ts";

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30);

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median reading of each sixth of the run. */
function sixths(values) {
  const size = values.length / 6;
  return Array.from({ length: 6 }, (_, index) => median(values.slice(index * size, (index + 1) * size)));
}

test(
  `memory, descriptors and the write-ahead log stay flat for ${MINUTES} minutes`,
  async () => {
    const { done, readings, errors } = await soak({ seconds: MINUTES * 60, pauseMs: 700 });
    const levels = Object.entries(readings).map(([name, values]) => [name, sixths(values)]);
    console.log(done);
    for (const [name, values] of levels)
      console.log(name.padEnd(22), ...values.map((value) => value.toFixed(1)), "peak", Math.max(...readings[name]));
    expect(errors).toEqual([]);
    for (const kind of ["http", "telegram", "deletions", "compactions", "reminders"])
      expect(done[kind], kind).toBeGreaterThan(0);
    // The first third is left for the compiler and the caches to warm up.
    for (const [name, values] of levels) expect(values[5], name).toBeLessThanOrEqual(values[2] * 1.1 + 2);
  },
  (MINUTES + 2) * 60_000,
);
