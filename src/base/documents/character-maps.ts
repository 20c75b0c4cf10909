import { dirname, join } from "node:path";

/** The folder of the tables without which a PDF's Chinese, Japanese or Korean text in a font that is not embedded is lost. */
export function characterMaps(): string {
  // They are at the binary's root, and `Bun.main` is this thread's entry point.
  return Bun.isStandaloneExecutable
    ? join(Bun.main, "../../../cmaps")
    : join(dirname(Bun.resolveSync("pdfjs-dist/package.json", import.meta.dir)), "cmaps");
}
