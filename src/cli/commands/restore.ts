import { resolve } from "node:path";
import { invalid } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { stamp } from "../../base/time.ts";
import { examineBackup, restore as restoreDatabase } from "../../ops/restore.ts";
import { refuseWhileRunning } from "../../ops/running.ts";
import { command } from "../command.ts";
import { print } from "../print.ts";
import { confirm } from "../terminal/question.ts";

export const restore = command({
  details: "The one that it replaces is kept. Stop Athena first",
  args: {
    file: { type: "positional", required: true, description: "The backup" },
    yes: { type: "boolean", alias: "y", description: "Do not ask" },
  },
  async run({ file, yes }, host) {
    const config = await host.config();
    await refuseWhileRunning(config);
    const { sessions, messages, lastUsedAt } = examineBackup(resolve(file), host.migrations.length);
    const age = lastUsedAt === null ? "" : `, last used ${stamp(lastUsedAt, config.timezone)}`;
    print(`${file} holds ${count(messages, "message")} in ${count(sessions, "session")}${age}.`);
    if (!yes && !process.stdin.isTTY) throw invalid(`add --yes to replace ${config.database} with it`);
    if (!yes && !(await confirm(`Replace ${config.database} with it?`))) throw invalid("nothing was restored");
    const kept = await restoreDatabase(config, resolve(file));
    print(`Restored ${config.database}.${kept ? ` What it replaced is kept as ${kept}` : ""}`);
  },
});
