// The embedded back end: one bubblewrap process for each sandbox, with no network of its own.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { SECOND } from "../../base/clock.ts";
import type { Config } from "../../config.ts";
import { type Backend, lazily, type NoBackend } from "../sandbox.ts";
import { browserFiles, missingForBrowser } from "./browser.ts";
import { proofFile, systemProgram, volumeFolder } from "./paths.ts";

/** Each program that it needs, and its Debian package. */
const NEEDED = { bwrap: "bubblewrap", socat: "socat", prlimit: "util-linux" };
const UBUNTU_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const APPARMOR_FIX = `echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
sudo apparmor_parser -r /etc/apparmor.d/bwrap`;
const GENERAL_FIX =
  "Allow unprivileged user namespaces for /usr/bin/bwrap (see docs/computer.md), or set OPEN_SANDBOX_URL, or set ATHENA_SANDBOX=off.";

/** Only a failure is tried again, so an installation that works pays for this once. */
function works(bwrap: string, config: Config): boolean {
  if (existsSync(proofFile(config))) return true;
  const trial = "--unshare-all --unshare-user --ro-bind / / --proc /proc --dev /dev /bin/true".split(" ");
  const { success } = Bun.spawnSync([bwrap, ...trial], { env: {}, stderr: "ignore", timeout: 5 * SECOND });
  if (success && existsSync(config.home)) writeFileSync(proofFile(config), "");
  return success;
}

/** Workspaces may be left from when it ran, and must still be deleted with their users. */
export function withoutBubblewrap(config: Config, fix?: string, broken?: Backend): NoBackend {
  const erase = async (volume: string): Promise<void> =>
    rmSync(volumeFolder(config, volume), { recursive: true, force: true });
  return { name: "off", fix, broken, erase };
}

export function bubblewrap(config: Config, which = systemProgram): Backend | NoBackend {
  const absent = Object.entries(NEEDED).flatMap(([program, source]) => (which(program) ? [] : [source]));
  if (absent.length > 0)
    return withoutBubblewrap(
      config,
      `On Linux, run: sudo apt install ${absent.join(" ")}. Elsewhere, set OPEN_SANDBOX_URL.`,
    );
  const backend: Backend = {
    name: "bubblewrap",
    guardsNetwork: true,
    caveat: process.getuid?.() === 0 ? "an ordinary user would confine them better than root does" : undefined,
    diagnose: () =>
      existsSync(UBUNTU_SWITCH) && readFileSync(UBUNTU_SWITCH, "utf8").trim() === "1"
        ? { detail: "AppArmor keeps bubblewrap from making user namespaces", fix: APPARMOR_FIX }
        : { fix: GENERAL_FIX },
    hostBrowser: { missing: () => missingForBrowser(config), files: () => browserFiles(config) },
    ...lazily(async () => new (await import("./driver.ts")).Bubblewrap(config)),
  };
  if (config.ATHENA_SANDBOX === "bubblewrap" || works(which("bwrap") ?? "bwrap", config)) return backend;
  return withoutBubblewrap(config, "bubblewrap is installed but cannot start: `athena doctor` says why.", backend);
}
