// How the program is found, shown to a sandbox, started and checked.
import { realpathSync } from "node:fs";
import { SECOND } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import { type Backend, type ExecOptions, type Exit, inSandbox, type Sandbox } from "../../sandbox/sandbox.ts";
import { bash } from "../../sandbox/scripts.ts";
import { placeholderOf } from "../../sandbox/secrets/placeholders.ts";
import type { Finding } from "../feature.ts";
import { credentialsOf } from "./credentials.ts";
import type { Order } from "./order.ts";

const PROGRAM = "/opt/claude-code/claude";
export const FORWARD_PORT = 3129;
const VERSION_TIMEOUT_MS = 30 * SECOND;
const PID_FILE = "/tmp/claude.pid";
const GRACE_MS = SECOND;
/** The sandbox is the boundary, and nobody is there to answer a question. */
const ALL_TOOLS = ["Bash", "Edit", "Write", "NotebookEdit", "Read", "Glob", "Grep", "WebFetch", "WebSearch"];

/** Looked up for each launch, since an update moves the file behind the link. */
export function programFile({ ATHENA_CLAUDE_PATH: path = "", variables }: Config): { host: string; at: string } {
  const found = Bun.which(path, { PATH: variables.PATH ?? "" });
  if (!found) throw new AthenaError("unavailable", `ATHENA_CLAUDE_PATH names ${path}, which is not a program`);
  return { host: realpathSync(found), at: PROGRAM };
}

export async function versionIn(sandbox: Sandbox): Promise<string> {
  let said = "";
  const { stderr } = await sandbox.exec([PROGRAM, "--version"], {
    cwd: "/",
    env: { CLAUDE_CONFIG_DIR: "/tmp/claude-version" },
    signal: AbortSignal.timeout(VERSION_TIMEOUT_MS),
    onStdout: (chunk) => void (said ||= Buffer.from(chunk).toString()),
  });
  const version = /^\d+\.\d+\.\d+\S*/.exec(said)?.[0];
  if (version) return version;
  throw new AthenaError("unavailable", `the program does not run in the sandbox: ${excerpt(stderr || said, 300)}`);
}

/** `conversation` is absent for a fresh launch. Each value is joined to its flag, so none can be read as another flag. */
export function commandLine(order: Order, capUsd: number, conversation?: { id: string; exists: boolean }): string[] {
  const flags = {
    print: true,
    verbose: true,
    "output-format": "stream-json",
    "include-partial-messages": true,
    "disable-slash-commands": true,
    // Hooks and servers are programs that a cloned repository would get to run.
    "setting-sources": "user",
    settings: JSON.stringify({ disableAllHooks: true }),
    "strict-mcp-config": true,
    "permission-mode": "dontAsk",
    allowedTools: (order.allowed_tools ?? ALL_TOOLS).join(","),
    bare: order.bare,
    model: order.model,
    effort: order.effort,
    "max-turns": order.max_turns,
    "max-budget-usd": capUsd,
    "system-prompt": order.system_prompt,
    "system-prompt-snapshot": "off",
    "json-schema": order.output_schema && JSON.stringify(order.output_schema),
    "no-session-persistence": !conversation,
    [conversation?.exists ? "resume" : "session-id"]: conversation?.id,
  };
  const given = Object.entries(flags).filter(([, value]) => value);
  return [PROGRAM, ...given.map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`))];
}

/** A prompt that starts with a slash would be taken for a command, and never reach the model. */
export function asInput(prompt: string): string {
  return /^\s*\//.test(prompt) ? `Request: ${prompt}` : prompt;
}

export function environment(config: Config, forwarded: boolean, configDir: string): Record<string, string> {
  return {
    ...Object.fromEntries(
      credentialsOf(config).map((held) => [held.name, forwarded ? placeholderOf(held.name) : held.value]),
    ),
    ANTHROPIC_BASE_URL: forwarded ? `http://127.0.0.1:${FORWARD_PORT}` : config.ANTHROPIC_BASE_URL,
    CLAUDE_CONFIG_DIR: configDir,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
}

/** The program writes its transcript in batches, so `signal` asks it to end before it is killed. */
export async function runProgram(
  sandbox: Sandbox,
  argv: readonly string[],
  { signal, ...options }: ExecOptions & { signal: AbortSignal },
): Promise<Exit> {
  signal.throwIfAborted();
  const killing = new AbortController();
  const end = (): void => {
    sandbox.exec(bash(`kill "$(<${PID_FILE})"`)).catch(() => undefined);
    setTimeout(() => killing.abort(), GRACE_MS).unref();
  };
  signal.addEventListener("abort", end);
  try {
    return await sandbox.exec(bash(`echo $$ >${PID_FILE}; exec "$@"`, ...argv), { ...options, signal: killing.signal });
  } finally {
    signal.removeEventListener("abort", end);
  }
}

/** Runs the program in a sandbox, and spends nothing. */
export async function checkProgram(config: Config, backend: Backend): Promise<Finding> {
  const name = "Claude Code";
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
