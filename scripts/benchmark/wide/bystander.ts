// The entry point of another user, who keeps asking while an operation runs. In the sweep's own process, the work
// of the fakes would pass for the server's. Linux only.
import { readFileSync } from "node:fs";
import { API_TOKEN, apiClient } from "../../../test/support/binary.ts";

const api = apiClient(process.argv[2], { authorization: `Bearer ${API_TOKEN}`, "x-athena-user": "bystander" });
const session = await api.newSession();
let probes = 0;

/** /health shows a blocked event loop. Only a write shows that another process holds the database. */
function probe(): Promise<unknown> {
  return probes++ % 2 ? api.get("/health") : api.request("PATCH", `/sessions/${session}`, { name: session });
}

/** For how many milliseconds a process's main thread has run, and has waited for a core. */
function scheduled(pid: number): { ran: number; queued: number } {
  const [ran = 0, queued = 0] = readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ").map(Number);
  return { ran: ran / 1e6, queued: queued / 1e6 };
}

/** A probe's time, less what it lost to this process and to a busy machine, but no less than the server worked. */
async function wait(server: number): Promise<number> {
  const [start, own, theirs] = [performance.now(), scheduled(process.pid), scheduled(server)];
  await probe();
  const [ms, ownNow, theirsNow] = [performance.now() - start, scheduled(process.pid), scheduled(server)];
  const noise = ownNow.ran - own.ran + (ownNow.queued - own.queued) + (theirsNow.queued - theirs.queued);
  return Math.max(ms - noise, Math.min(ms, theirsNow.ran - theirs.ran));
}

let isWatching = false;

async function watch(server: number): Promise<void> {
  let longest = 0;
  for (isWatching = true; isWatching; await Bun.sleep(3)) longest = Math.max(longest, await wait(server));
  process.send?.(longest);
}

// A process id starts a watch, and null ends it.
process.on("message", (server: number | null) => (server === null ? (isWatching = false) : void watch(server)));
process.send?.(0);
