import { resolve } from "node:path";
import { invalid } from "../../base/errors.ts";
import { takeDailyBackup } from "../../ops/backups.ts";
import { backUp } from "../../store/backup.ts";
import { command } from "../command.ts";
import { print } from "../print.ts";

export const backup = command({
  details: "It is safe while Athena runs",
  args: {
    dest: { type: "positional", required: false, description: "The file to create" },
    daily: { type: "boolean", description: "Take today's daily backup instead, and rotate the older ones" },
  },
  async run({ dest, daily = false }, host) {
    if (daily === (dest !== undefined))
      throw invalid("athena backup takes either DEST, the file to create, or --daily");
    const config = await host.config();
    if (dest === undefined) return print(takeDailyBackup(config));
    backUp(config.database, resolve(dest));
    return print(resolve(dest));
  },
});
