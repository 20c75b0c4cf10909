// The end of a disk is kept for the database, so that files cannot stop the owner from being answered.
import { statfsSync } from "node:fs";

const RESERVE_BYTES = 512 * 1024 * 1024;
/** Workspaces and guests' files stop at the first mark. The owner's files and guests' messages stop at the last. */
const MARKS = { first: 1, last: 1 / 4 };

/** Whether the disk that holds `path` would be past a mark with `adding` more bytes on it. A small disk keeps a tenth. */
export function isDiskLow(path: string, mark: keyof typeof MARKS, adding = 0): boolean {
  const { bavail, blocks, bsize } = statfsSync(path);
  return bavail * bsize - adding < Math.min(RESERVE_BYTES, (blocks * bsize) / 10) * MARKS[mark];
}
