import { resolve } from "node:path";
import { backUp } from "../../store/backup.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";

export function backup(host: Host): Command {
  return command({
    summary: "Copy the database to a new file. It is safe while Athena runs",
    args: { dest: { type: "positional", required: true, description: "The file to create" } },
    async run({ dest }) {
      backUp((await host.config()).database, resolve(dest));
      print(resolve(dest));
    },
  });
}
