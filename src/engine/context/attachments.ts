import type { FileRef } from "../../store/entries.ts";
import type { Row } from "../../store/transcript.ts";

/** The files that the user has sent in this run since the last note on `topic`. */
export function attachmentsSince(topic: string, rows: readonly Row[]): FileRef[] {
  const noted = rows.findLastIndex(
    ({ entry }) => entry.role === "marker" && entry.type === "note" && entry.topic === topic,
  );
  return rows.slice(noted + 1).flatMap(({ entry }) => (entry.role === "user" && entry.attachments) || []);
}

/** A name that is safe in a path and an address, and that no other file has. */
export function storedName({ id, name }: FileRef): string {
  const safe = Array.from(name.normalize().replace(/[^\p{L}\p{M}\p{N} ._()-]/gu, "_"));
  return `${id.slice(-6)}-${safe.slice(-60).join("").trim()}`;
}
