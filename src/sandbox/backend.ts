// Picks the back end that the settings ask for and the machine allows.
import { invalid } from "../base/errors.ts";
import type { Config } from "../config.ts";
import { bubblewrap, withoutBubblewrap } from "./bubblewrap/index.ts";
import { type Backend, lazily, type NoBackend } from "./sandbox.ts";

/** `installation` gives a name that no other Athena has. `which` finds a program on the host. */
export function chooseBackend(
  config: Config,
  installation: () => string,
  which?: (program: string) => string | null,
): Backend | NoBackend {
  const { ATHENA_SANDBOX: choice, OPEN_SANDBOX_URL: url } = config;
  if (choice === "off") return withoutBubblewrap(config);
  if (choice === "opensandbox" && !url) throw invalid("ATHENA_SANDBOX=opensandbox needs OPEN_SANDBOX_URL");
  if (!url || choice === "bubblewrap") return bubblewrap(config, which);
  // A container for each sandbox, on a server. Its image has the browser.
  return {
    name: "opensandbox",
    guardsNetwork: false,
    diagnose: () => ({ fix: "Check OPEN_SANDBOX_URL, OPEN_SANDBOX_API_KEY and ATHENA_SANDBOX_IMAGE." }),
    ...lazily(async () => new (await import("./opensandbox/driver.ts")).OpenSandbox(config, url, installation())),
  };
}
