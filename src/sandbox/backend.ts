// Picks the back end. Its code is not loaded until a sandbox is first wanted.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../base/clock.ts";
import { invalid } from "../base/errors.ts";
import type { Config } from "../config.ts";
import type { Backend } from "./sandbox.ts";

/** Each program that the bubblewrap back end needs, and its Debian package. */
const NEEDED = { bwrap: "bubblewrap", socat: "socat", prlimit: "util-linux" };

export interface NoBackend {
  name: "off";
  /** One line on how to get a sandbox. Absent when the operator turned it off. */
  fix: string | undefined;
  /** Installed but not working, for the doctor to look into. */
  broken?: Backend;
}

/** A sandbox sees only the system folders, so a program anywhere else is of no use to it. */
export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";

export function systemProgram(name: string): string | null {
  return Bun.which(name, { PATH: SYSTEM_PATH });
}

/** Where bubblewrap keeps a volume. */
export function volumeFolder({ home }: Config, volume: string): string {
  return join(home, "workspaces", volume);
}

/** Says that bubblewrap has worked here. A sandbox that fails to start removes it. */
export function proofFile({ home }: Config): string {
  return join(home, "bubblewrap-works");
}

/** Only a failure is tried again, so an installation that works pays for this once. */
function works(bwrap: string, config: Config): boolean {
  if (existsSync(proofFile(config))) return true;
  const trial = "--unshare-all --unshare-user --ro-bind / / --proc /proc --dev /dev /bin/true".split(" ");
  const { success } = Bun.spawnSync([bwrap, ...trial], { env: {}, stderr: "ignore", timeout: 5 * SECOND });
  if (success && existsSync(config.home)) writeFileSync(proofFile(config), "");
  return success;
}

type Driver = Pick<Backend, "start" | "resume" | "erase">;

function lazily(name: Backend["name"], guardsNetwork: boolean, load: () => Promise<Driver>): Backend {
  let loading: Promise<Driver> | undefined;
  const driver = (): Promise<Driver> => (loading ??= load());
  return {
    name,
    guardsNetwork,
    start: async (spec) => (await driver()).start(spec),
    resume: async (handle) => (await driver()).resume(handle),
    erase: async (volume) => (await driver()).erase(volume),
  };
}

/** `installation` gives a name that no other Athena has. */
export function chooseBackend(config: Config, installation: () => string, which = systemProgram): Backend | NoBackend {
  const { ATHENA_SANDBOX: choice, OPEN_SANDBOX_URL: url } = config;
  if (choice === "off") return { name: "off", fix: undefined };
  if (choice === "opensandbox" && !url) throw invalid("ATHENA_SANDBOX=opensandbox needs OPEN_SANDBOX_URL");
  if (url && choice !== "bubblewrap")
    return lazily(
      "opensandbox",
      false,
      async () => new (await import("./opensandbox/index.ts")).OpenSandbox(config, url, installation()),
    );
  const absent = Object.entries(NEEDED).flatMap(([program, source]) => (which(program) ? [] : [source]));
  if (absent.length > 0)
    return {
      name: "off",
      fix: `On Linux, run: sudo apt install ${absent.join(" ")}. Elsewhere, set OPEN_SANDBOX_URL.`,
    };
  const backend = lazily(
    "bubblewrap",
    true,
    async () => new (await import("./bubblewrap/index.ts")).Bubblewrap(config),
  );
  if (choice === "bubblewrap" || works(which("bwrap") ?? "bwrap", config)) return backend;
  return { name: "off", fix: "bubblewrap is installed but cannot start: `athena doctor` says why.", broken: backend };
}
