// Makes the app's files from their source: when the binary is built or, from source, when the page is first asked for.
import { readFileSync } from "node:fs";
import { join } from "node:path";

export type ClientFiles = Record<"page" | "script" | "formulaScript" | "formulaStyles" | "styles" | "icon", string>;

const CLIENT = join(import.meta.dir, "client");

function minified(entry: string): string {
  const { success, stdout, stderr } = Bun.spawnSync([process.execPath, "build", "--production", entry], {
    cwd: CLIENT,
  });
  if (!success) throw new Error(`cannot bundle ${entry}:\n${stderr.toString()}`);
  return stdout.toString();
}

export function bundleClient(): ClientFiles {
  return {
    page: readFileSync(join(CLIENT, "index.html"), "utf8"),
    script: minified("main.tsx"),
    formulaScript: minified("temml.ts"),
    formulaStyles: minified("styles/temml.css"),
    styles: minified("styles/app.css"),
    icon: readFileSync(join(CLIENT, "icon.svg"), "utf8"),
  };
}
