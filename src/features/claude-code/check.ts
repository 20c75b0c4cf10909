import { messageOf } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { type Backend, inSandbox } from "../../sandbox/sandbox.ts";
import type { Finding } from "../feature.ts";
import { credentialsOf } from "./credentials.ts";
import { programFile, versionIn } from "./program.ts";

const name = "Claude Code";

/** Runs the program in a sandbox, and spends nothing. */
export async function checkProgram(config: Config, backend: Backend): Promise<Finding> {
  const credentials = credentialsOf(config).map((credential) => credential.name);
  if (credentials.length === 0) {
    const fix = "Set ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN or CLAUDE_CODE_OAUTH_TOKEN";
    return { name, status: "failed", detail: "no credential is set", fix };
  }
  try {
    const version = await inSandbox(backend, { shown: [programFile(config)] }, versionIn);
    const where = backend.guardsNetwork ? "kept outside" : "shared with";
    return { name, status: "ok", detail: `${version}; ${credentials.join(", ")} ${where} the sandbox` };
  } catch (error) {
    const fix = "Set ATHENA_CLAUDE_PATH to Claude Code's native Linux program";
    return { name, status: "failed", detail: messageOf(error), fix };
  }
}
