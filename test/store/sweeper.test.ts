// The store alone, with no engine and no feature.
import { Database } from "bun:sqlite";
import { expect, jest, test } from "bun:test";
import { join } from "node:path";
import { DAY, MINUTE } from "../../src/base/clock.ts";
import { MIGRATIONS } from "../../src/migrations.ts";
import { openStore } from "../../src/store/index.ts";
import { OWNER } from "../../src/store/users.ts";
import { onDisk, seed } from "../memory/support.ts";
import { manualClock } from "../support/app.ts";
import { defer, tempDir } from "../support/cleanup.ts";

const fileOf = (text) => ({ name: "a.txt", mime: "text/plain", bytes: Buffer.alloc(3 * 2 ** 20, text) });

function bareStore() {
  const [home, clock] = [tempDir(), manualClock()];
  const store = openStore(
    { home, database: join(home, "agent.db"), timezone: "UTC", ATHENA_USER_FILES_MB: 1024 },
    clock,
    MIGRATIONS,
  );
  defer(() => store.sweeper.stop().then(() => store.db.close()));
  return { store, home, clock };
}

test("a deleted session's messages, runs, inputs and files leave the disk, and another's stay", async () => {
  const { store, home } = bareStore();
  const fill = (name, word) => {
    const { id } = seed({ store }, OWNER, name, Array(1200).fill(`${word} said`));
    const run = store.runs.addAside(id, "turn", "model", 0, `${word} failed`);
    store.db.run("INSERT INTO inbox (session_id, key, owner, run_id) VALUES (?, ?, '', ?)", id, `${word} key`, run);
    store.blobs.addLasting(id, fileOf(`${word} file`));
    return id;
  };
  fill("kept", "zymurgy");
  store.sessions.delete(fill("doomed", "xylophobia"));
  expect(onDisk(home).includes("xylophobia")).toBe(true);
  await store.sweeper.sweep();
  const left = onDisk(home);
  expect(left.includes("xylophobia")).toBe(false);
  expect(["said", "failed", "key", "file"].filter((kind) => !left.includes(`zymurgy ${kind}`))).toEqual([]);
});

test("an expired file leaves the disk within a minute, though nobody sends anything; a lasting one stays", async () => {
  const { store, home, clock } = bareStore();
  const { id } = store.sessions.current(OWNER);
  store.blobs.addForUser(id, fileOf("xylophobia "));
  const lasting = store.blobs.addLasting(id, fileOf("zymurgy "));
  const aMinuteLater = async (days) => {
    clock.advance(days * DAY);
    jest.advanceTimersByTime(MINUTE);
    jest.useRealTimers();
    await store.sweeper.stop();
    return onDisk(home).includes("xylophobia");
  };
  for (const [days, isKept] of [
    [6, true],
    [2, false],
  ]) {
    jest.useFakeTimers();
    store.sweeper.start();
    expect(await aMinuteLater(days)).toBe(isKept);
  }
  expect(store.blobs.read(lasting.id).bytes).toHaveLength(lasting.size);
});

test("a sweep waits for another program's write lock without holding up the process", async () => {
  const { store, home } = bareStore();
  store.sessions.delete(seed({ store }, OWNER, "doomed", ["xylophobia"]).id);
  using other = new Database(join(home, "agent.db"));
  other.run("BEGIN IMMEDIATE");
  const sweeping = store.sweeper.sweep();
  // A sweep that blocked this thread would give up before the lock could be released.
  await new Promise(setImmediate);
  other.run("COMMIT");
  await sweeping;
  expect(store.db.all("SELECT * FROM messages")).toEqual([]);
});
