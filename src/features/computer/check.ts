import { messageOf } from "../../base/errors.ts";
import type { Backend } from "../../sandbox/sandbox.ts";
import type { Finding } from "../feature.ts";

const FIXES = {
  bubblewrap:
    "Allow unprivileged user namespaces for /usr/bin/bwrap (see docs/computer.md), or set OPEN_SANDBOX_URL, or set ATHENA_SANDBOX=off.",
  opensandbox: "Check OPEN_SANDBOX_URL, OPEN_SANDBOX_API_KEY and ATHENA_SANDBOX_IMAGE.",
};

const UBUNTU_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const APPARMOR_FIX = `echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
sudo apparmor_parser -r /etc/apparmor.d/bwrap`;

/** Starts a real sandbox, and looks for Python in it. */
export async function checkSandbox(backend: Backend): Promise<Finding[]> {
  const name = "sandbox";
  try {
    const sandbox = await backend.start({ volumes: [], network: { allows: () => false, onConnect() {} } });
    const python = await sandbox.exec(["python3", "--version"]).finally(() => sandbox.stop());
    const asRoot = backend.name === "bubblewrap" && process.getuid?.() === 0;
    const detail = `${backend.name} runs commands${asRoot ? "; an ordinary user would confine them better than root does" : ""}`;
    const works: Finding = { name, status: "ok", detail };
    if (python.exitCode === 0) return [works];
    return [
      works,
      { name: "python", status: "off", detail: "run_code has no python3", fix: "sudo apt install python3" },
    ];
  } catch (error) {
    const restricted =
      backend.name === "bubblewrap" &&
      (
        await Bun.file(UBUNTU_SWITCH)
          .text()
          .catch(() => "")
      ).trim() === "1";
    if (restricted)
      return [
        { name, status: "failed", detail: "AppArmor keeps bubblewrap from making user namespaces", fix: APPARMOR_FIX },
      ];
    return [{ name, status: "failed", detail: messageOf(error), fix: FIXES[backend.name] }];
  }
}
