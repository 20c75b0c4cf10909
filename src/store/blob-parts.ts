// The bytes of a large blob, written and read a part at a time.
import { AthenaError, notFound } from "../base/errors.ts";
import { freeBytes } from "../base/files.ts";
import type { Chore } from "./chores.ts";
import type { Db } from "./db.ts";

export const PART_BYTES = 1024 * 1024;
const SPARE_BYTES = 16 * 1024 * 1024;

/** In a query on `blobs`. */
export const BYTES_IN_PARTS = "(SELECT total(length(bytes)) FROM blob_parts WHERE blob_id = blobs.id)";

/** Erasing takes room too, so parts that filled the disk could never go. While a backup reads, the log holds a copy. */
export function requireRoom(db: Db, size: number, unwritten = size): void {
  if (freeBytes(db.sqlite.filename) < unwritten + size + SPARE_BYTES)
    throw new AthenaError("storage", "the disk is too full for this file; free some space");
}

/** It writes nothing more once the blob has been deleted. */
export function writingParts(db: Db, id: string, bytes: Uint8Array): Chore {
  let at = 0;
  return {
    isDue: () => at < bytes.length,
    step() {
      requireRoom(db, bytes.length, bytes.length - at);
      const part = bytes.subarray(at, at + PART_BYTES);
      db.run("INSERT INTO blob_parts SELECT id, ?, ? FROM blobs WHERE id = ?", at / PART_BYTES, part, id);
      at += PART_BYTES;
    },
    isBulky: true,
  };
}

export function* readParts(db: Db, id: string, size: number): Generator<Uint8Array> {
  const sql = "SELECT bytes FROM blob_parts WHERE blob_id = ? AND part = ?";
  for (let [part, left] = [0, size]; left > 0; part++) {
    const bytes = db.get<{ bytes: Uint8Array }>(sql, id, part)?.bytes;
    if (!bytes) throw notFound("the file was deleted while it was being read");
    left -= bytes.length;
    yield bytes;
  }
}
