// A macro: it runs when the binary is built or, from source, when the page is first asked for.
import { join } from "node:path";

/** A file of the client with everything that it imports, minified. A macro may not call `Bun.build`. */
export function bundle(entry: string): string {
  const { success, stdout, stderr } = Bun.spawnSync([process.execPath, "build", "--production", entry], {
    cwd: join(import.meta.dir, "client"),
  });
  if (!success) throw new Error(`cannot bundle ${entry}:\n${stderr.toString()}`);
  return stdout.toString();
}

export function verbatim(file: string): Promise<string> {
  return Bun.file(join(import.meta.dir, "client", file)).text();
}
