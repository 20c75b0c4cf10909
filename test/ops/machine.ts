// A machine in a temporary folder. Its programs are fakes that come first on PATH: `systemctl` really starts and stops
// the unit's command with the unit's environment, and `ssh` runs what sshd would, forced command included.

import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { envLine } from "../../src/base/env-file.ts";
import { API_TOKEN, apiClient, installation } from "../support/binary.ts";
import { defer, tempDir } from "../support/cleanup.ts";
import { freePort } from "../support/ports.ts";
import { script } from "./support.ts";

const HARMLESS = ["bash", "cat", "dirname", "env", "rm", "sed", "sha256sum", "sleep", "test", "uname"];

export function machine() {
  const [root, bin] = [tempDir(), tempDir()];
  const log = join(bin, "calls");
  const fake = (name, body = "") => script(join(bin, name), `echo "${name} $*" >>${log}\n${body}`);
  for (const name of HARMLESS) symlinkSync(Bun.which(name), join(bin, name));
  mkdirSync(join(bin, "users"));
  fake("useradd", `for name; do :; done\n[ -e ${bin}/users/$name ] && exit 9\n: >${bin}/users/$name`);
  fake("chown");
  fake("runuser", 'shift 3\nexec "$@"');
  fake("sudo", 'shift\nLOGIN=root exec "$@"');
  script(join(bin, "id"), 'echo "${LOGIN-root}"');
  fake(
    "systemctl",
    `for name; do :; done
    setting() { sed -n "s/^$1=//p" ${root}/etc/systemd/system/$name.service; }
    case $1 in
    start)
      [ -e ${bin}/$name.pid ] && exit
      cd "$(setting WorkingDirectory)" || exit
      trap '' HUP
      env -i $(setting Environment) $(setting ExecStart) </dev/null >>${bin}/$name.log 2>&1 &
      echo $! >${bin}/$name.pid ;;
    disable) kill "$(cat ${bin}/$name.pid)" && rm ${bin}/$name.pid ;;
    esac`,
  );
  fake(
    "ssh",
    `[ "$1" = -C ] && shift
    export LOGIN=\${1%%@*} PATH=$PATH:${root}/usr/local/bin
    shift
    keys=${root}/opt/$LOGIN/.ssh/authorized_keys
    [ -e $keys ] || exec /bin/sh -c "$*"
    SSH_ORIGINAL_COMMAND="$*" exec /bin/sh -c "$(sed 's/.*command="\\([^"]*\\)".*/\\1/' $keys)"`,
  );
  defer(() => {
    for (const file of new Bun.Glob("*.pid").scanSync({ cwd: bin, absolute: true }))
      Bun.spawnSync(["/bin/sh", "-c", `kill -9 ${readFileSync(file, "utf8")}`]);
  });

  const admin = installation({ env: { PATH: bin } });
  const run = (program, args) => installation({ ...admin, binary: program, env: { PATH: bin } }).run(args);
  const athena = (...args) => admin.run([...args, "--root", root]);
  /** Installs an environment that has a model, and gives a client of it. */
  const install = async (environment, ...args) => {
    const address = `127.0.0.1:${freePort()}`;
    const settings = { ...admin.model.env, ATHENA_API_TOKEN: API_TOKEN, ATHENA_ADDR: address, ATHENA_SANDBOX: "off" };
    const file = join(admin.home, `${environment}.env`);
    writeFileSync(
      file,
      Object.entries(settings)
        .map(([name, value]) => envLine(name, value))
        .join("\n"),
    );
    const result = await athena("install", "--env", environment, "--env-file", file, ...args);
    if (result.code !== 0) throw new Error(result.stderr);
    return apiClient(`http://${address}`);
  };
  return {
    root,
    bin,
    admin,
    run,
    athena,
    install,
    calls: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []),
    files: () => [...new Bun.Glob("**").scanSync({ cwd: root, dot: true })].sort(),
  };
}
