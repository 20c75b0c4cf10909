import { existsSync, statSync } from "node:fs";
import { SECOND } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import { layoutOf } from "../../ops/install/layout.ts";
import { ownBinary } from "../../ops/self.ts";
import { upgrade as upgradeBinary } from "../../ops/upgrade/index.ts";
import { command } from "../command.ts";
import { print, remark } from "../print.ts";

export const upgrade = command({
  details: "The new one must pass a trial first",
  args: {
    file: { type: "positional", required: true, description: "The new binary, or - for standard input" },
    sha256: { type: "string", valueHint: "HEX", description: "Refuse a file with any other checksum" },
    timeout: {
      type: "string",
      valueHint: "SECONDS",
      default: "60",
      description: "How long it may take to become healthy",
    },
  },
  async run({ file, sha256, timeout }, host) {
    const binary = ownBinary("upgrade");
    const timeoutMs = Math.round(Number(timeout) * SECOND);
    if (!(timeoutMs > 0 && timeoutMs <= 86_400 * SECOND))
      throw invalid("--timeout is a number of seconds, up to 86400");
    if (file !== "-" && !statSync(file, { throwIfNoEntry: false })?.isFile())
      throw invalid(`there is no file at ${file}`);
    const source = (file === "-" ? Bun.stdin : Bun.file(file)).stream();
    const config = await host.config();
    const order = { config, migrations: host.migrations, binary, source, sha256, timeoutMs, say: remark };
    const { version, isRunning } = await upgradeBinary(order);
    print(`Athena ${version} is installed${isRunning ? " and running" : "; no service was running"}.`);
    const { name, command: installed } = layoutOf("prod", "/");
    if (config.ATHENA_ENV === undefined && existsSync(installed))
      remark(`The systemd service has a binary of its own, which \`sudo ${name} upgrade FILE\` upgrades.`);
  },
});
