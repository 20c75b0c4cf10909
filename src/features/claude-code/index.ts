import type { Ending } from "../../engine/hooks.ts";
import { results } from "../../engine/run/progress.ts";
import type { Computers } from "../../sandbox/computers.ts";
import type { NoBackend } from "../../sandbox/sandbox.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";
import type { Feature, Finding } from "../feature.ts";
import { cue } from "./cue.ts";
import type { Services } from "./needs.ts";

/** A job's run is a single call, and that call's result is its reply. */
function concludes({ kind }: Session, rows: readonly Row[]): Ending | undefined {
  if (kind !== "job") return undefined;
  const { content = "", status } = results(rows).at(-1) ?? {};
  if (status === undefined) return { status: "ok", reply: content };
  return { status: "error", failure: { kind: "tool", message: content } };
}

/** Also while it is off, since a job may be left from when it was on. */
const BASE = {
  name: "claude-code",
  summary: "hand coding work to Claude Code, in jobs that remember",
  concludes,
  stopsWithChat: ({ kind }: Session) => kind === "job",
};

function off(status: Finding["status"], detail: string, fix: string): Feature {
  return { ...BASE, tools: [], check: async () => [{ name: "Claude Code", status, detail, fix }] };
}

/** While it is off, none of the rest of this folder is loaded. */
export async function claudeCodeFeature(needs: Services, computers: Computers | NoBackend): Promise<Feature> {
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
