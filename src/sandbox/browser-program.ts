// Finds agent-browser on the host, to show it inside a bubblewrap sandbox. OpenSandbox's image has its own.
import { chmodSync, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { copyDurably } from "../base/files.ts";
import type { Config } from "../config.ts";
import type { Backend, SandboxSpec } from "./sandbox.ts";

export const BROWSER_PROGRAM = "/opt/agent-browser/agent-browser";
export const BROWSER_GUIDES = "/opt/agent-browser/skill-data";

/** The native program. npm's command is a Node script that stands beside it. */
export function findBrowserProgram({ ATHENA_BROWSER_PATH, variables }: Config): string | undefined {
  const named = ATHENA_BROWSER_PATH ?? Bun.which("agent-browser", { PATH: variables.PATH ?? "" });
  if (!named || !existsSync(named)) return undefined;
  const program = realpathSync(named).replace(/\.js$/, `-linux-${process.arch}`);
  return existsSync(program) ? program : undefined;
}

/** Installed without its scripts, npm's program is not executable, and it may not be Athena's to change. */
function runnable(program: string, home: string): string {
  const { mode, size, mtimeMs } = statSync(program);
  if (mode & 0o001) return program;
  const copy = join(home, "cache", `agent-browser-${size}-${Math.round(mtimeMs)}`);
  mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  if (!existsSync(copy)) copyDurably(program, copy);
  chmodSync(copy, 0o755);
  return copy;
}

export function browserFiles(backend: Backend, config: Config): NonNullable<SandboxSpec["shown"]> {
  const program = backend.name === "bubblewrap" && findBrowserProgram(config);
  if (!program) return [];
  return [
    { host: runnable(program, config.home), at: BROWSER_PROGRAM },
    { host: join(dirname(program), "..", "skill-data"), at: BROWSER_GUIDES },
  ].filter(({ host }) => existsSync(host));
}
