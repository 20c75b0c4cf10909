// What a reader would see in an Office file, and its text leaves out.
import type { Archive } from "./archive.ts";

const LINKED: Record<string, string | undefined> = {
  image: "pictures",
  chart: "charts",
  chartEx: "charts",
  diagramData: "diagrams",
  oleObject: "embedded files",
  aFChunk: "embedded files",
  video: "recordings",
  audio: "recordings",
};

/** What the part at `path` shows through its links and its drawings. */
export function missingFrom(archive: Archive, path: string): string[] {
  const links = archive.links(path);
  const drawn = links.flatMap(({ kind, target }) => (kind === "drawing" ? archive.links(target) : []));
  return [...links, ...drawn].flatMap(({ kind }) => LINKED[kind] ?? []);
}
