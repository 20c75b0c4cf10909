// Everything that the binary offers, through each channel, on a new database and on one of 100,000 messages.
// --all shows every operation, --only=PATTERN picks some, and --messages=N changes the large database's size.
import { messageOf } from "../../../src/base/errors.ts";
import { excerpt } from "../../../src/base/text.ts";
import type { Measurement, Suite } from "../measure.ts";
import { operations } from "../wide/operations.ts";
import { openSite } from "../wide/site.ts";
import type { Timing } from "../wide/stalls.ts";

const MAX_STALL_MS = 250;
const SHOWN = 10;

interface Sweep {
  timed: Map<string, Timing>;
  failed: string[];
}

async function sweep(messages: number, only: RegExp): Promise<Sweep> {
  const site = await openSite(messages);
  const found: Sweep = { timed: new Map(), failed: [] };
  for (const { name, prepare } of await operations(site)) {
    if (!only.test(name)) continue;
    try {
      await site.reset();
      const work = await prepare();
      found.timed.set(name, await site.time(work));
    } catch (error) {
      found.failed.push(`${name}: ${excerpt(messageOf(error), 200)}`);
    }
  }
  await site.stop();
  return found;
}

export const measure: Suite = async ({ all, only = "", messages = "100000" }) => {
  const small = await sweep(0, new RegExp(only));
  const large = await sweep(Number(messages), new RegExp(only));
  const failed = [...new Set([...small.failed, ...large.failed])];
  for (const line of failed) console.log(`  Failed: ${line}`);

  const rows = Array.from(large.timed, ([name, timing]) => ({ name, ...timing, base: small.timed.get(name)?.ms ?? 0 }));
  const gaps = rows.toSorted((a, b) => b.ms - b.base - (a.ms - a.base)).slice(0, all === undefined ? SHOWN : undefined);
  const stalls = rows.filter(({ stall }) => stall > 0).sort((a, b) => b.stall - a.stall);
  return [
    { name: "Operations timed", value: rows.length, unit: "" },
    { name: "Operations that failed or have no input", value: failed.length, unit: "", atMost: 0 },
    ...gaps.map(({ name, ms, base, stall }): Measurement => {
      const note = `${Math.round(base)} ms on a new database; others waited ${Math.round(stall)} ms`;
      return { name, value: ms, unit: "ms", note };
    }),
    ...stalls
      .filter(({ stall }, index) => index === 0 || stall > MAX_STALL_MS)
      .map(({ name, stall }) => ({ name: `Longest stall: ${name}`, value: stall, unit: "ms", atMost: MAX_STALL_MS })),
  ];
};
