// How long an operation keeps another user waiting, with the machine's other load taken out. Linux only.
import { readFileSync } from "node:fs";

export interface Timing {
  ms: number;
  stall: number;
}

/** For how many milliseconds a process's main thread has run, and has waited for a core. */
function scheduled(pid: number): { ran: number; queued: number } {
  const [ran = 0, queued = 0] = readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ").map(Number);
  return { ran: ran / 1e6, queued: queued / 1e6 };
}

/** A request's time, less what it lost to this process and to a busy machine, but no less than the server worked. */
async function waitFor(request: () => Promise<unknown>, server: number): Promise<number> {
  const [start, own, theirs] = [performance.now(), scheduled(process.pid), scheduled(server)];
  await request();
  const [ms, ownNow, theirsNow] = [performance.now() - start, scheduled(process.pid), scheduled(server)];
  const noise = ownNow.ran - own.ran + (ownNow.queued - own.queued) + (theirsNow.queued - theirs.queued);
  return Math.max(ms - noise, Math.min(ms, theirsNow.ran - theirs.ran));
}

/** Sends `probe` again and again while `work` runs. */
export async function watched(
  work: () => Promise<unknown>,
  probe: () => Promise<unknown>,
  server: number,
): Promise<Timing> {
  const start = performance.now();
  let [ms, stall] = [0, 0];
  const working = work().finally(() => (ms = performance.now() - start));
  const probing = async (): Promise<void> => {
    do {
      stall = Math.max(stall, await waitFor(probe, server));
      await Promise.race([Bun.sleep(3), working]);
    } while (Bun.peek.status(working) === "pending");
  };
  await Promise.all([working, probing()]);
  return { ms, stall };
}
