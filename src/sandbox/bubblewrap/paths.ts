import { join } from "node:path";
import type { Config } from "../../config.ts";

/** A sandbox sees only the system folders, so a program anywhere else is of no use to it. */
export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";

export function systemProgram(name: string): string | null {
  return Bun.which(name, { PATH: SYSTEM_PATH });
}

export function volumeFolder({ home }: Config, volume: string): string {
  return join(home, "workspaces", volume);
}

/** Says that bubblewrap has worked here. A sandbox that fails to start removes it. */
export function proofFile({ home }: Config): string {
  return join(home, "bubblewrap-works");
}
