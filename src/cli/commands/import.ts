import { rmSync } from "node:fs";
import { printable } from "../../base/text.ts";
import { backupPath, keepNewest } from "../../ops/backups.ts";
import { importDatabase } from "../../ops/import/index.ts";
import type { Report, Tally } from "../../ops/import/job.ts";
import { Source } from "../../ops/import/source.ts";
import { lockForMaintenance } from "../../ops/maintenance.ts";
import { refuseWhileRunning } from "../../ops/running.ts";
import { backUp } from "../../store/backup.ts";
import { parseIdentity } from "../../store/users.ts";
import { command } from "../command.ts";
import { print, remark } from "../print.ts";

const BACKUPS_KEPT = 3;

function printTally(title: string, tally: Tally): void {
  const lines = [...tally].map(([what, amount]) => `${String(amount).padStart(9)}  ${printable(what)}`);
  if (lines.length > 0) print(`${title}:\n${lines.join("\n")}`);
}

function showProgress(percent: number): void {
  if (process.stderr.isTTY) process.stderr.write(`Messages: ${percent}%${percent === 100 ? "\n" : "\r"}`);
  else if (percent % 10 === 0) remark(`Messages: ${percent}%`);
}

export const importRust = command({
  details: "That file is left as it is. Stop Athena first",
  args: {
    file: { type: "positional", required: true, description: "Its agent.db, or a backup of that" },
    owner: {
      type: "string",
      valueHint: "TRANSPORT:ID",
      description: "The user there who is the owner here, such as telegram:42",
    },
  },
  async run({ file, owner: named }, host) {
    const owner = named === undefined ? undefined : parseIdentity(named);
    using source = new Source(file);
    const [config, store] = [await host.config(), await host.store()];
    using _lock = await lockForMaintenance(config.database);
    await refuseWhileRunning(config);
    const backup = backupPath(config, "before-import");
    backUp(config.database, backup);
    let report: Report | undefined;
    try {
      report = importDatabase(source, store, { owner, onProgress: showProgress });
    } finally {
      // Only a few backups are kept, so one from an import that changed nothing must not displace one that matters.
      if (report?.imported.size) keepNewest(config, "before-import", BACKUPS_KEPT);
      else rmSync(backup);
    }
    const { imported, adjusted, leftOut } = report;
    if (imported.size === 0) print("There was nothing new to import.");
    printTally("Imported", imported);
    printTally("Adjusted", adjusted);
    printTally("Left out", leftOut);
    if (imported.size > 0) print(`To undo it: athena restore ${backup}`);
  },
});
