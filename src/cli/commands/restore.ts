import { resolve } from "node:path";
import { invalid } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { stamp } from "../../base/time.ts";
import { isArchive, Unpacked } from "../../ops/archive/index.ts";
import { examineBackup, type Restored, restore as restoreDatabase } from "../../ops/restore/index.ts";
import { refuseWhileRunning } from "../../ops/running.ts";
import { command } from "../command.ts";
import { readPassphrase } from "../passphrase.ts";
import { print } from "../print.ts";
import { confirm } from "../terminal/question.ts";

async function openSettings(archive: Unpacked, isGiven: boolean): Promise<void> {
  if (!archive.hasSettings) return print("It has no settings or keys. `athena init` sets them up.");
  if (isGiven) return archive.openSettings(await readPassphrase("Its passphrase: "));
  const typed =
    process.stdin.isTTY && (await readPassphrase("Its passphrase, or Enter to leave out the settings and keys: "));
  return typed ? archive.openSettings(typed) : print("Its settings and keys are left out; --passphrase restores them.");
}

function describe({ isCarriedOver, closedTurns, access }: Restored): string {
  const closed = closedTurns > 0 ? [`Closed ${count(closedTurns, "unfinished turn")}; their users are told.`] : [];
  const heading = isCarriedOver
    ? "What was revoked since the backup stays revoked. These have access:"
    : "No readable database of this installation was here to say all that was revoked since the backup. Check who has access, and use `athena users` and `athena token revoke`:";
  return [...closed, heading, ...access.map((line) => `  ${line}`)].join("\n");
}

export const restore = command({
  details: "What it replaces is kept. Stop Athena first",
  args: {
    file: { type: "positional", required: true, description: "The backup, or an archive of `athena backup --all`" },
    passphrase: {
      type: "boolean",
      description: "Restore an archive's settings and keys, with a passphrase that is typed or piped in",
    },
    yes: { type: "boolean", alias: "y", description: "Do not ask" },
  },
  async run({ file, passphrase = false, yes }, host) {
    const config = await host.config();
    const { migrations } = host;
    await refuseWhileRunning(config);
    using archive = (await isArchive(file)) ? new Unpacked(config) : undefined;
    await archive?.read(resolve(file));
    const source = archive?.database ?? resolve(file);
    const { sessions, messages, lastUsedAt } = examineBackup(source, migrations.length);
    const age = lastUsedAt === null ? "" : `, last used ${stamp(lastUsedAt, config.timezone)}`;
    print(`${file} holds ${count(messages, "message")} in ${count(sessions, "session")}${age}.`);
    if (archive) await openSettings(archive, passphrase);
    const names = archive?.names.join(", ");
    const target = names ? `${config.database} (and ${names} in ${config.home})` : config.database;
    if (!yes && !process.stdin.isTTY) throw invalid(`add --yes to replace ${target} with it`);
    if (!yes && !(await confirm(`Replace ${target} with it?`))) throw invalid("nothing was restored");
    const restored = await restoreDatabase({
      config,
      migrations,
      wire: (staged) => host.wire(staged, "cli"),
      file: source,
      placeFiles: archive && ((aside) => archive.place(aside)),
    });
    print(`Restored ${target}.${restored.kept ? ` What it replaced is kept as ${restored.kept}` : ""}`);
    return print(describe(restored));
  },
});
