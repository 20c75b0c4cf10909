import { appendFileSync, closeSync, copyFileSync, fsyncSync, openSync, renameSync, statfsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

/** What an ordinary user may still write to the disk that holds `path`. */
export function freeBytes(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

/** Waits until a file's content, or a folder's list of names, is on disk. Never call it on a database that this process has open. */
export function flushToDisk(path: string): void {
  const file = openSync(path, "r");
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

/** Adds to a file that only this user can read. */
export function appendDurably(path: string, content: string | Uint8Array): void {
  appendFileSync(path, content, { mode: 0o600 });
  // Bun ignores the `flush` option.
  flushToDisk(path);
}

/** After a power cut, `destination` is its old self or the whole of `source`. */
export function moveDurably(source: string, destination: string): void {
  flushToDisk(source);
  renameSync(source, destination);
  flushToDisk(dirname(destination));
}

export function copyDurably(source: string, destination: string): void {
  copyFileSync(source, `${destination}.partial`);
  moveDurably(`${destination}.partial`, destination);
}
