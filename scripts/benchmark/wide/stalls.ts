// How long an operation keeps another user waiting.
import { defer } from "../../../test/support/cleanup.ts";

export type Work = () => Promise<unknown>;

export interface Timing {
  ms: number;
  stall: number;
}

export async function unwatched(work: Work): Promise<Timing> {
  const start = performance.now();
  await work();
  return { ms: performance.now() - start, stall: 0 };
}

/** Starts a bystander at a server's address. Each `work` is timed while the process `server` answers there. */
export async function watcher(url: string): Promise<(work: Work, server: number) => Promise<Timing>> {
  let answer = Promise.withResolvers<number>();
  const bystander = Bun.spawn([process.execPath, `${import.meta.dir}/bystander.ts`, url], {
    ipc: (stall: number) => answer.resolve(stall),
    onExit: () => answer.reject(new Error("the bystander has gone")),
  });
  defer(() => bystander.kill());
  await answer.promise;
  return async (work, server) => {
    answer = Promise.withResolvers();
    bystander.send(server);
    const timed = unwatched(work).finally(() => bystander.send(null));
    const [stall] = await Promise.all([answer.promise, Promise.allSettled([timed])]);
    return { ...(await timed), stall };
  };
}
