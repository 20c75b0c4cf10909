// Finds agent-browser on the host, to show it inside a sandbox.
import { chmodSync, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { copyDurably } from "../../base/files.ts";
import type { Config } from "../../config.ts";
import { BROWSER_GUIDES, BROWSER_PROGRAM, type Shown } from "../sandbox.ts";
import { systemProgram } from "./paths.ts";

/** The native program. npm's command is a Node script that stands beside it. */
function findBrowserProgram({ ATHENA_BROWSER_PATH, variables }: Config): string | undefined {
  const named = ATHENA_BROWSER_PATH ?? Bun.which("agent-browser", { PATH: variables.PATH ?? "" });
  if (!named || !existsSync(named)) return undefined;
  const program = realpathSync(named).replace(/\.js$/, `-linux-${process.arch}`);
  return existsSync(program) ? program : undefined;
}

/** npm leaves the program unexecutable if it skips install scripts. The file may not be ours to change, so it is copied. */
function runnable(program: string, home: string): string {
  const { mode, size, mtimeMs } = statSync(program);
  if (mode & 0o001) return program;
  const copy = join(home, "cache", `agent-browser-${size}-${Math.round(mtimeMs)}`);
  mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  if (!existsSync(copy)) copyDurably(program, copy);
  chmodSync(copy, 0o755);
  return copy;
}

/** Ubuntu's own Chromium is a snap, which cannot start inside a sandbox. */
const CHROMIUM_WITHOUT_SNAP = [
  "sudo env PLAYWRIGHT_BROWSERS_PATH=/usr/local/lib/chromium npx -y playwright install --with-deps --no-shell chromium",
  "sudo ln -s /usr/local/lib/chromium/chromium-*/chrome-linux*/chrome /usr/local/bin/chromium",
].join(" && ");

export function missingForBrowser(config: Config): string | undefined {
  const fixes = [
    !systemProgram("chromium") && (existsSync("/snap") ? CHROMIUM_WITHOUT_SNAP : "sudo apt install chromium"),
    !findBrowserProgram(config) && "npm install -g agent-browser (or set ATHENA_BROWSER_PATH)",
  ];
  return fixes.filter(Boolean).join(" && ") || undefined;
}

export function browserFiles(config: Config): Shown {
  const program = findBrowserProgram(config);
  if (!program) return [];
  return [
    { host: runnable(program, config.home), at: BROWSER_PROGRAM },
    { host: join(dirname(program), "..", "skill-data"), at: BROWSER_GUIDES },
  ].filter(({ host }) => existsSync(host));
}
