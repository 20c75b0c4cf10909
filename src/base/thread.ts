/** Starts a thread at a file under `src`, which scripts/build.ts must name as an entry point. */
export function startThread(path: string): Worker {
  return new Worker(Bun.isStandaloneExecutable ? `./${path}` : `${import.meta.dir}/../${path}`);
}
