import type { Feature, Finding } from "../../engine/feature.ts";
import type { NoBackend } from "../../sandbox/backend.ts";
import type { Computers } from "../../sandbox/computers.ts";
import { cue } from "./cue.ts";
import type { Needs } from "./feature.ts";

const BASE = { name: "claude-code", summary: "hand coding work to Claude Code, in jobs that remember" };

function off(status: Finding["status"], detail: string, fix: string): Feature {
  return { ...BASE, tools: [], check: async () => [{ name: "Claude Code", status, detail, fix }] };
}

/** While it is off, none of the rest of this folder is loaded. */
export async function claudeCodeFeature(needs: Needs, computers: Computers | NoBackend): Promise<Feature> {
  const { config } = needs;
  if (config.ATHENA_CLAUDE_PATH === undefined) return off("off", "no program", "Set ATHENA_CLAUDE_PATH");
  if (!("backend" in computers))
    return off("failed", "it runs only in a sandbox", "Set up a sandbox, or unset ATHENA_CLAUDE_PATH");
  if (!computers.backend.guardsNetwork && !config.ATHENA_CLAUDE_SHARE_KEY) {
    const detail = `${computers.backend.name} cannot keep the credential outside the sandbox`;
    return off("off", detail, "To let code in the sandbox read it, set ATHENA_CLAUDE_SHARE_KEY=on");
  }
  return { ...BASE, cue, ...(await import("./feature.ts")).workingParts(needs, computers) };
}
