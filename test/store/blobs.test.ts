import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { startApp } from "../support/app.ts";

const MIB = 2 ** 20;

test.each([0, 1, MIB + 1, 5 * MIB - 1])("%d bytes come back, and count as the user's while they wait", async (size) => {
  const { store, session, user } = await startApp();
  const bytes = randomBytes(size);
  const { id } = store.blobs.addPassing(session.id, { name: "a.bin", mime: "application/octet-stream", bytes });
  expect(bytes.equals(store.blobs.read(id).bytes)).toBe(true);
  expect(store.blobs.passingBytes(user.id)).toBe(size);
});
