import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { onDisk } from "../memory/support.ts";
import { manualClock, startApp } from "../support/app.ts";
import { until } from "../support/wait.ts";

const MIB = 2 ** 20;
const fileOf = (bytes) => ({ name: "a.bin", mime: "application/octet-stream", bytes });
const rows = ({ db }) => db.all("SELECT 1 FROM blobs UNION ALL SELECT 1 FROM blob_parts").length;

async function add({ store, session }, bytes, how = "addForUser") {
  const file = fileOf(bytes);
  await using _written = await store.blobs.writeAhead([file]);
  return await store.db.commit(() => store.blobs[how](session.id, file));
}

test.each([0, 1, MIB, MIB + 1, 2 * MIB, 5 * MIB - 1])(
  "%d bytes come back, and no row holds over 1 MiB",
  async (size) => {
    const app = await startApp();
    const { blobs, db } = app.store;
    const bytes = randomBytes(size);
    const { id } = await add(app, bytes, "addPassing");
    expect([blobs.read(id), await blobs.load(id)].map((file) => bytes.equals(file.bytes))).toEqual([true, true]);
    expect(blobs.passingBytes(app.user.id)).toBe(size);
    for (const table of ["blobs", "blob_parts"])
      expect(db.all(`SELECT 1 FROM ${table} WHERE length(bytes) > ?`, MIB)).toEqual([]);
  },
);

test("what was written ahead and never added goes at once, or an hour after a crash", async () => {
  const clock = manualClock();
  const { store } = await startApp({ clock });
  const file = fileOf(randomBytes(3 * MIB));
  await (await store.blobs.writeAhead([file]))[Symbol.asyncDispose]();
  expect(rows(store)).toBe(0);

  await store.blobs.writeAhead([file]);
  await store.blobs.sweep();
  expect(rows(store)).toBe(4);
  clock.advance(HOUR + 1);
  await store.blobs.sweep();
  expect(rows(store)).toBe(0);
});

test("a file is whole though a jump of the clock expires it while it is being written", async () => {
  const clock = manualClock();
  const app = await startApp({ clock });
  const bytes = randomBytes(6 * MIB);
  const adding = add(app, bytes);
  await until(() => rows(app.store) > 1);
  clock.advance(DAY);
  await app.store.blobs.sweep();
  expect(bytes.equals(app.store.blobs.read((await adding).id).bytes)).toBe(true);
  expect(app.store.db.all("SELECT 1 FROM blob_parts WHERE blob_id NOT IN (SELECT id FROM blobs)")).toEqual([]);
});

test("a file that is deleted while it is read is never given short", async () => {
  const app = await startApp();
  const { blobs } = app.store;
  const { id } = await add(app, randomBytes(3 * MIB));
  const { parts } = blobs.open(id);
  parts.next();
  blobs.remove(id);
  await blobs.sweep();
  expect(() => [...parts]).toThrow("deleted while it was being read");
});

test("a large file leaves the disk with its session, or when it expires; a lasting one stays", async () => {
  const clock = manualClock();
  const app = await startApp({ clock });
  const doomed = app.as(app.user, "doomed");
  await add({ ...app, ...doomed }, Buffer.alloc(3 * MIB, "xylophobia "));
  await add(app, Buffer.alloc(3 * MIB, "zymurgy "));
  const lasting = await add(app, Buffer.alloc(3 * MIB), "addLasting");
  app.engine.deleteSession(app.user, doomed.session.id);
  await until(() => !onDisk(app.home).includes("xylophobia"));
  expect(onDisk(app.home).includes("zymurgy")).toBe(true);
  clock.advance(8 * DAY);
  await app.say("Any turn starts the upkeep.");
  await until(() => !onDisk(app.home).includes("zymurgy"));
  expect(app.store.blobs.open(lasting.id).size).toBe(3 * MIB);
});
