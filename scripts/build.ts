// `npm run build` passes --native. Without it, this is a quick build for use while working.
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { characterMaps } from "../src/base/documents/character-maps.ts";
import { bundleClient } from "../src/channels/web/bundle.ts";

const FLAGS = [
  // Each command's code stays unread until it runs.
  "--compile",
  "--format=esm",
  "--splitting",
  "--minify",
  "--keep-names",
  // Leaves out the parts of Bun, and the locales, that Athena never uses.
  "--trim",
  "--trim-locales=en",
  // Nothing in the working directory may change what the binary does.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
];

/** A thread's entry point is found at run time, by its path under the root. */
const WORKER = "src/base/documents/worker.ts";

const MODES = {
  /** Machine code: less CPU and much less memory, with no JIT at work. Bun makes it only for the machine that it runs on. */
  native: ["--aot", "--no-compile-function-source"],
  /** Builds in two seconds, for any target. */
  bytecode: ["--bytecode", "--sourcemap"],
};

export interface BuildOptions {
  mode?: keyof typeof MODES;
  entry?: string;
  flags?: string[];
}

function runBun(args: string[], env = process.env): void {
  const { success, stderr } = Bun.spawnSync([process.execPath, ...args], { env });
  if (!success) throw new Error(`the build failed:\n${stderr.toString()}`);
}

export function build(outfile: string, { mode = "bytecode", entry = "src/main.ts", flags = [] }: BuildOptions): void {
  const scratch = mkdtempSync(join(tmpdir(), "athena-build-"));
  try {
    const client = join(scratch, "client.json");
    writeFileSync(client, JSON.stringify(bundleClient()));
    // Embedding them from node_modules would move the root by which threads are found.
    const maps = join(scratch, "cmaps");
    cpSync(characterMaps(), maps, { recursive: true });
    const compile = (file: string, ...more: string[]): void => {
      const assets = [`--asset=${client}`, `--asset=${maps}`];
      runBun(["build", ...FLAGS, ...MODES[mode], ...flags, ...more, ...assets, `--outfile=${file}`, entry, WORKER]);
    };
    if (mode === "native") {
      // Laid out side by side, the code that a server runs keeps fewer pages of the binary in memory.
      const [recorder, order] = [join(scratch, "athena"), join(scratch, "order")];
      compile(recorder, "--aot-record-order");
      // It talks only to loopback, which a proxy setting would divert.
      runBun(["scripts/exercise.ts", recorder, order], { TMPDIR: scratch });
      compile(outfile, `--aot-order=${order}`);
    } else compile(outfile);
    // The binary holds its own copy of the source maps.
    for (const map of new Bun.Glob("*.map").scanSync({ cwd: dirname(outfile), absolute: true })) rmSync(map);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

if (import.meta.main) build("dist/athena", { mode: process.argv.includes("--native") ? "native" : "bytecode" });
