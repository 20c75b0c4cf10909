import { expect, test } from "bun:test";
import { missing } from "../support/cleanup.ts";
import { concurrentStreams, deafClients, flappingProvider, fullDisk, telegramOutage } from "./outages.ts";

test.skipIf(missing("bwrap"))("each process rides out a full disk", () => fullDisk());

test("a provider that stalls and flaps costs no turn and doubles no effect", () =>
  flappingProvider({ sessions: 20, turns: 10 }));

test("a backlog past the queue's depth comes through a Telegram outage in order", () =>
  telegramOutage({ backlog: 250, failedPolls: 4 }));

test("1,000 streams are open at once, and each gets its own reply", async () =>
  console.log(await concurrentStreams(1000)));

test("clients that never read cost bounded memory, and hold up neither turns nor a stop", async () => {
  const { growth, unreadMegabytes } = await deafClients({ clients: 10, turns: 150 });
  console.log({ growth, unreadMegabytes });
  expect(growth).toBeLessThan(unreadMegabytes / 2.5);
});
