// The long suite's scenarios, at the smallest sizes that still meet their trouble.
import { expect, test } from "bun:test";
import { missing } from "../support/cleanup.ts";
import { killRepeatedly } from "./kills.ts";
import { concurrentStreams, flappingProvider, fullDisk, telegramOutage } from "./outages.ts";
import { soak } from "./soak.ts";

test("kills of three processes on one database lose nothing and double nothing", async () => {
  const { hits } = await killRepeatedly({ kills: 9 });
  for (const kinds of Object.values(hits)) expect(kinds).not.toBeEmpty();
});

test.skipIf(missing("bwrap"))("each process rides out a full disk", () =>
  fullDisk("^serve|a reply once|does not fit|REPL"),
);

test("a provider that stalls and flaps costs no turn", () => flappingProvider({ sessions: 8, turns: 1 }));

test("nothing is lost in a Telegram outage", () => telegramOutage({ backlog: 3, failedPolls: 0 }));

test("each of many open streams gets its own reply", () => concurrentStreams(50));

test("a mixed load logs no error and leaks no descriptor", async () => {
  const { done, readings, errors } = await soak({ seconds: 1.5, pauseMs: 20 });
  expect([errors, done.failedCalls]).toEqual([[], []]);
  const descriptors = readings["serve descriptors"];
  expect(descriptors.at(-1) - descriptors[descriptors.length >> 1]).toBeLessThan(8);
});
