// The remote back end: a container for each sandbox, on an OpenSandbox server. Its image has the browser.
import type { Config } from "../../config.ts";
import { lazily } from "../driver.ts";
import type { Backend } from "../sandbox.ts";

export function openSandbox(config: Config, url: string, installation: () => string): Backend {
  return {
    name: "opensandbox",
    guardsNetwork: false,
    diagnose: () => ({ fix: "Check OPEN_SANDBOX_URL, OPEN_SANDBOX_API_KEY and ATHENA_SANDBOX_IMAGE." }),
    ...lazily(async () => new (await import("./driver.ts")).OpenSandbox(config, url, installation())),
  };
}
