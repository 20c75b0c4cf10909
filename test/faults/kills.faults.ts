import { expect, test } from "bun:test";
import { CUES, killRepeatedly } from "./kills.ts";

const KILLS = Number(process.env.KILLS ?? 1000);

test(
  `${KILLS} kills of three processes on one database lose nothing and double nothing`,
  async () => {
    const { hits, work } = await killRepeatedly({ kills: KILLS, seed: Number(process.env.SEED ?? 1) });
    console.table(hits);
    console.log(work);
    for (const [role, cues] of Object.entries(CUES))
      for (const cue of cues) expect(hits[role][cue], `${role} in a ${cue}`).toBeGreaterThanOrEqual(KILLS / 100);
  },
  60_000 + KILLS * 2000,
);
