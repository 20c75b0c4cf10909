import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import * as v from "valibot";
import { DAY } from "../../src/base/clock.ts";
import { defineTool, ToolResult } from "../../src/engine/tools/tool.ts";
import { fullDisk } from "../faults/outages.ts";
import { manualClock, startApp } from "../support/app.ts";
import { never } from "../support/fake-model.ts";
import { NO_BUBBLEWRAP } from "../support/sandbox.ts";

const MIB = 2 ** 20;
const fileOf = (size) => ({ name: "a.bin", mime: "application/octet-stream", bytes: randomBytes(size) });

test("of a guest's 40 messages of ten 1 MB files, those past their cap are refused whole, and others keep their room", async () => {
  const { guest, send, store, model } = await startApp({ env: { ATHENA_USER_FILES_MB: "25" } });
  model.fallback = never;
  const attachments = Array(10).fill(fileOf(MIB));
  const sends = Array.from({ length: 40 }, () => Promise.try(guest().send, "see", { attachments }));
  const refusals = (await Promise.allSettled(sends)).flatMap(({ reason }) => reason ?? []);
  expect(refusals).toHaveLength(38);
  expect(refusals[0]).toMatchObject({ code: "limit", message: expect.stringMatching(/25 MB.*ATHENA_USER_FILES_MB/) });
  expect(store.db.all("SELECT 1 FROM blobs")).toHaveLength(20);
  guest().send("words alone");
  send("mine", { attachments });
  guest("other").send("mine", { attachments });
  expect(store.db.all("SELECT 1 FROM blobs")).toHaveLength(40);
});

test("the cap counts empty files and all of a user's sessions, and frees up as files expire", async () => {
  const clock = manualClock();
  const { store, session, as, user } = await startApp({ env: { ATHENA_USER_FILES_MB: "1" }, clock });
  for (let count = 0; count < 16; count++) store.blobs.addForUser(session.id, fileOf(0));
  const another = () => store.blobs.addForUser(as(user, "second").session.id, fileOf(0));
  expect(another).toThrow("over the limit of 1 MB");
  clock.advance(7 * DAY);
  expect(another().size).toBe(0);
});

test("a tool's image that would pass the cap is left out in words, and the turn goes on", async () => {
  const result = new ToolResult("A chart.", { images: [fileOf(2 * MIB)] });
  const chart = defineTool({
    name: "chart",
    description: "Draws.",
    effect: "read",
    schema: v.object({}),
    run: () => result,
  });
  const { use } = await startApp({ env: { ATHENA_USER_FILES_MB: "1" }, tools: [chart] });
  expect((await use("chart")).content).toMatch(/^A chart.\n\[The image is not shown: .* limit of 1 MB/);
});

test.skipIf(NO_BUBBLEWRAP)("guests cannot take the end of the disk from the owner", () => fullDisk("stop short"));
