import { rmSync } from "node:fs";
import { dirname } from "node:path";

const FLAGS = [
  // Each command's code stays unread until it runs, and then needs no parsing.
  "--compile",
  "--bytecode",
  "--format=esm",
  "--splitting",
  "--minify",
  "--keep-names",
  "--sourcemap",
  // Leaves out the parts of Bun that Athena never calls. Every end-to-end test runs this build.
  "--trim",
  // Nothing in the working directory may change what the binary does.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
];

export function build(
  outfile: string,
  { entry = "src/main.ts", flags = [] }: { entry?: string; flags?: string[] } = {},
): void {
  const { success, stderr } = Bun.spawnSync([
    process.execPath,
    "build",
    ...FLAGS,
    ...flags,
    entry,
    // A thread's entry point is found at run time, by its path under the root.
    "src/base/documents/worker.ts",
    "--outfile",
    outfile,
  ]);
  if (!success) throw new Error(`the build failed:\n${stderr.toString()}`);
  // The binary holds its own copy of the source maps.
  for (const map of new Bun.Glob("*.map").scanSync({ cwd: dirname(outfile), absolute: true })) rmSync(map);
}

if (import.meta.main) build("dist/athena");
