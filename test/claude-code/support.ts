import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../support/app.ts";
import { fakeMessages } from "../support/fake-messages.ts";
import { SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

export const STAND_IN = join(import.meta.dir, "stand-in.sh");

/** Installs the pinned Claude Code, and gives its native program. Only a sandbox ever runs it. */
export function realProgram() {
  const cwd = join(import.meta.dir, "program");
  if (!Bun.spawnSync([process.execPath, "install", "--silent", "--no-save", "--ignore-scripts"], { cwd }).success)
    throw new Error(`cannot install ${cwd}`);
  return join(cwd, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`);
}

/** An Athena with Claude Code, and a fake API behind it. */
export async function startCoding({ program = STAND_IN, env = {}, api = fakeMessages(), ...options } = {}) {
  const app = await startApp({ env: { ...SANDBOX_ENV, ...api.env, ATHENA_CLAUDE_PATH: program, ...env }, ...options });
  const { db } = app.store;
  const posts = (who = app) => who.entries().flatMap(({ host, content }) => (host && content ? content : []));
  const start = (prompt, extra = {}, who = app) => who.use("claude_code", { job: "site", prompt, ...extra });
  const settled = async () => {
    await app.runner.idle();
    await until(() => !db.get("SELECT 1 FROM claude_volumes"), "the conversation to be saved");
  };
  const volumes = join(app.home, "workspaces");
  return {
    ...app,
    api,
    posts,
    start,
    settled,
    /** Gives what the launch posts to the chat. */
    async code(prompt, extra, who = app) {
      const { status, content } = await start(prompt, extra, who);
      if (status) throw new Error(content);
      await settled();
      return posts(who).at(-1);
    },
    spent: () => db.one("SELECT total(charged_usd) AS usd FROM spend WHERE kind = 'claude_code'").usd,
    inWorkspace: (path) => join(volumes, "user-1", path),
    /** Resolves once the launch has made this file. */
    reached: (path) => until(() => existsSync(join(volumes, "user-1", path)), path),
    leftInVolumes: () =>
      readdirSync(volumes).flatMap((name) => (name.startsWith("claude-") ? readdirSync(join(volumes, name)) : [])),
  };
}
