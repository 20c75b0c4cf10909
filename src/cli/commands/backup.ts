import { resolve } from "node:path";
import { invalid } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import { takeDailyBackup } from "../../ops/backups.ts";
import { backUp } from "../../store/backup.ts";
import { command } from "../command.ts";
import { print, remark } from "../print.ts";

async function archive(config: Config, file: string, isSealed: boolean): Promise<void> {
  const passphrase = isSealed ? await (await import("../passphrase.ts")).choosePassphrase() : undefined;
  const faults = await (await import("../../ops/archive/index.ts")).writeArchive(config, file, passphrase);
  for (const fault of faults) remark(printable(fault));
  if (!isSealed) remark("The settings and keys are not in it; --passphrase adds them.");
}

export const backup = command({
  details: "It is safe while Athena runs",
  args: {
    dest: { type: "positional", required: false, description: "The file to create" },
    all: {
      type: "boolean",
      description: "Make an archive that also has the workspaces, skills, instructions and MCP servers",
    },
    passphrase: {
      type: "boolean",
      description: "With --all, add the settings and keys, under a passphrase that is typed or piped in",
    },
    daily: { type: "boolean", description: "Take today's daily backup instead, and rotate the older ones" },
  },
  async run({ dest, all = false, passphrase = false, daily = false }, host) {
    if (daily === (dest !== undefined) || (daily && all))
      throw invalid("athena backup takes either DEST, the file to create, or --daily");
    if (passphrase && !all) throw invalid("--passphrase goes with --all");
    const config = await host.config();
    if (dest === undefined) return print(takeDailyBackup(config));
    if (all) await archive(config, resolve(dest), passphrase);
    else backUp(config.database, resolve(dest));
    return print(resolve(dest));
  },
});
