import { Database } from "bun:sqlite";
import { readFileSync, writeFileSync } from "node:fs";

/** Flips one bit of `text` in the first page of a table or an index. Nothing may have the database open. */
export function flipBit(path, name, text) {
  const db = new Database(path);
  db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  const { rootpage } = db.query("SELECT rootpage FROM sqlite_schema WHERE name = ?").get(name);
  db.close();
  const bytes = readFileSync(path);
  const at = bytes.subarray((rootpage - 1) * 4096, rootpage * 4096).indexOf(text);
  if (at < 0) throw new Error(`${name} does not hold ${text}`);
  bytes[(rootpage - 1) * 4096 + at] ^= 1;
  writeFileSync(path, bytes);
}

/** The name of the daily backup of so many days ago. */
export const daily = (daysAgo = 0) => `daily-${new Date(Date.now() - daysAgo * 864e5).toISOString().slice(0, 10)}.db`;
