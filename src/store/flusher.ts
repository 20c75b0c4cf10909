// The entry point of the thread that keeps sending a growing file to disk, until it is ended.
// Each flush drops this process's locks on the file, which is harmless for a copy that nobody else opens.
import { flushToDisk } from "../base/files.ts";

declare const self: Worker;

const EVERY_MS = 10;

self.onmessage = ({ data: path }: { data: string }) => {
  setInterval(() => flushToDisk(path), EVERY_MS);
};
