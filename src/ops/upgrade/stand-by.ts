// A service's side of an upgrade. It keeps its process id throughout, so it needs no supervisor, and systemd sees no restart.
import * as v from "valibot";
import { messageOf } from "../../base/errors.ts";
import type { Link } from "../../base/link.ts";
import type { Config } from "../../config.ts";
import { selfCommand } from "../self.ts";
import { runTrial, Trial } from "./trial.ts";

/**
 * Call it with the database closed. It returns when the upgrade has finished or died, or on `shutdown`.
 * The trial runs from here so that the new build meets the service's own environment and confinement.
 */
export async function standBy(config: Config, upgrader: Link, shutdown: AbortSignal): Promise<void> {
  if (shutdown.aborted) return;
  shutdown.addEventListener("abort", () => upgrader[Symbol.dispose]());
  upgrader.send({ drained: true });
  for (let order = await upgrader.hear(); v.is(Trial, order); order = await upgrader.hear())
    upgrader.send({ fault: (await runTrial(config, order, upgrader.closed).catch(messageOf)) ?? null });
}

/** Becomes whichever build is now at this binary's path. */
export function startAgain({ environment }: Config): void {
  process.execve?.(process.execPath, [...selfCommand(), ...process.argv.slice(2)], environment);
}
