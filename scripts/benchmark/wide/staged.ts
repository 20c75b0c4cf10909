// The commands that take more than words: another program's part, or Athena stopped.
import { renameSync } from "node:fs";
import { join } from "node:path";
import { machine } from "../../../test/ops/machine.ts";
import { BINARY } from "../../../test/support/binary.ts";
import { tempDir } from "../../../test/support/cleanup.ts";
import { mcpConfig } from "../../../test/support/fake-mcp.ts";
import { beginLogin, guardedServer } from "../../../test/support/fake-oauth.ts";
import { until } from "../../../test/support/wait.ts";
import { oldDatabase } from "../corpus.ts";
import type { Inputs } from "./inputs.ts";
import type { Site } from "./site.ts";
import type { Work } from "./stalls.ts";

/** A heavy user's. */
const IMPORTED_MESSAGES = 100_000;

export function stagedCommands(site: Site): Inputs<Work> {
  const { home, run } = site;
  const backup = async (): Promise<string> => {
    const path = join(tempDir(), "copy.db");
    await run("backup", path);
    return path;
  };
  const stopped = async (...words: string[]): Promise<Work> => {
    await site.stop();
    return () => run(...words);
  };
  const starting = (command: string, sign: string) => async (): Promise<Work> => {
    await site.stop();
    return async () => {
      const service = home.spawn([command]);
      await until(() => service.stderr.includes(sign), `${command} to start`);
      await service.kill();
    };
  };
  const installed = async (): Promise<(command: string) => Promise<unknown>> => {
    const { root, athena, install } = machine();
    const succeed = async (command: string): Promise<void> => {
      const { code, stderr } = await athena(command);
      if (code !== 0) throw new Error(stderr);
    };
    await install("prod");
    await succeed("uninstall");
    renameSync(await backup(), join(root, "var/lib/athena-prod/agent.db"));
    return succeed;
  };
  const env = mcpConfig({ wiki: guardedServer().server.entry });
  const login = async (): Promise<void> => {
    const { login: program, back } = await beginLogin({ spawn: (words, how) => home.spawn(words, { ...how, env }) });
    await fetch(back);
    if ((await program.exited) !== 0) throw new Error(program.stderr);
  };
  return {
    start: starting("start", "listening on"),
    serve: starting("serve", "listening on"),
    telegram: starting("telegram", "connected as"),
    restore: async () => stopped("restore", await backup(), "--yes"),
    import: () => stopped("import", oldDatabase(IMPORTED_MESSAGES)),
    async upgrade() {
      await site.leaveAlone();
      return () => run("upgrade", BINARY);
    },
    async install() {
      const athena = await installed();
      return () => athena("install");
    },
    async uninstall() {
      const athena = await installed();
      await athena("install");
      return () => athena("uninstall");
    },
    "mcp login": () => login,
    "mcp logout": () => login().then(() => () => home.run(["mcp", "logout", "wiki"], { env })),
  };
}
