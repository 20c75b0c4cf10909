import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { DAY } from "../../src/base/clock.ts";
import { onDisk } from "../memory/support.ts";
import { manualClock, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { until } from "../support/wait.ts";

const MIB = 2 ** 20;
const fileOf = (bytes) => ({ name: "a.bin", mime: "application/octet-stream", bytes });
const rows = ({ db }) => db.all("SELECT 1 FROM blobs UNION ALL SELECT 1 FROM blob_parts").length;

async function add({ store, session, peers }, bytes, how = "addForUser") {
  const file = fileOf(bytes);
  await using _written = await store.blobs.writeAhead([file], peers.id);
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

test("what was written ahead and never added goes at once, or when its process has died", async () => {
  const { store, peers, home } = await startApp();
  const file = fileOf(randomBytes(3 * MIB));
  await (await store.blobs.writeAhead([file], peers.id))[Symbol.asyncDispose]();
  expect(rows(store)).toBe(0);

  const { serve, query } = installation({ home });
  const other = await serve();
  await store.blobs.writeAhead([file], query("SELECT id FROM processes WHERE pid = ?", other.child.pid)[0].id);
  await store.blobs.sweep();
  expect(rows(store)).toBe(4);
  await other.kill();
  await until(() => store.blobs.sweep().then(() => rows(store) === 0));
});

test("a file is whole though it was swept while it was being written", async () => {
  const app = await startApp();
  const bytes = randomBytes(6 * MIB);
  const adding = add({ ...app, peers: { id: "taken for dead" } }, bytes);
  await until(() => rows(app.store) > 1);
  await app.store.blobs.sweep();
  expect(bytes.equals(app.store.blobs.read((await adding).id).bytes)).toBe(true);
  expect(app.store.db.all("SELECT 1 FROM blob_parts WHERE blob_id NOT IN (SELECT id FROM blobs)")).toEqual([]);
});

test("nothing is written ahead for a message that is over a limit, is another's, or joins an earlier one", async () => {
  const { engine, store, user, session, guest, say } = await startApp({ env: { ATHENA_MESSAGES_PER_MINUTE: "2" } });
  const written = async (message) => {
    const attachments = [fileOf(randomBytes(2 * MIB))];
    await using _written = await engine.writeAhead({ user, sessionId: session.id, attachments, ...message });
    return rows(store);
  };
  await say("first", { key: "k" });
  expect([await written({}), await written({ key: "k" }), await written({ user: guest().user })]).toEqual([3, 0, 0]);
  await say("second");
  expect(await written({})).toBe(0);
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
  app.deletion.session(app.user, doomed.session.id);
  await until(() => !onDisk(app.home).includes("xylophobia"));
  expect(onDisk(app.home).includes("zymurgy")).toBe(true);
  clock.advance(8 * DAY);
  await app.say("Any turn starts the upkeep.");
  await until(() => !onDisk(app.home).includes("zymurgy"));
  expect(app.store.blobs.open(lasting.id).size).toBe(3 * MIB);
});
