import type { Driver, Sandbox, SandboxSpec } from "./sandbox.ts";

/** A driver that loads the real one on first use. */
export function lazily(load: () => Promise<Driver>): Driver {
  let loading: Promise<Driver> | undefined;
  const driver = (): Promise<Driver> => (loading ??= load());
  return {
    start: async (spec) => (await driver()).start(spec),
    resume: async (handle) => (await driver()).resume(handle),
    erase: async (volume) => (await driver()).erase(volume),
  };
}

/** Starts a sandbox for one piece of work, and stops it afterwards. */
export async function inSandbox<T>(
  driver: Driver,
  spec: SandboxSpec,
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await driver.start(spec);
  return work(sandbox).finally(() => sandbox.stop());
}
