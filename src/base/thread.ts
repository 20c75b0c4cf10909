import * as v from "valibot";
import { unlessAborted } from "./clock.ts";
import { invalid, messageOf } from "./errors.ts";

declare const self: Worker;

/** Fresh memory takes up to 3 ms a megabyte on a virtual machine, so the main thread avoids copying more than this at once. */
export const BULK_BYTES = 2 * 1024 * 1024;

const Answer = v.union([v.strictObject({ error: v.string() }), v.object({ value: v.unknown() })]);

/** Starts a thread at a file under `src`, which scripts/build.ts must name as an entry point. */
export function startThread(path: string): Worker {
  return new Worker(Bun.isStandaloneExecutable ? `./${path}` : `${import.meta.dir}/../${path}`);
}

interface Options {
  /** Bytes in the job that, if over `BULK_BYTES`, are moved instead of copied, and left empty here. Strings are never copied. */
  handsOver?: Uint8Array;
  signal?: AbortSignal;
}

function transferable(bytes: unknown): ArrayBuffer[] {
  const isBulk = bytes instanceof Uint8Array && bytes.length > BULK_BYTES;
  return isBulk && bytes.buffer instanceof ArrayBuffer ? [bytes.buffer] : [];
}

/** Has one job done by a new thread that calls `answerJob`. What the job throws comes back as `invalid`. */
export async function askThread(path: string, job: unknown, { handsOver, signal }: Options = {}): Promise<unknown> {
  const worker = startThread(path);
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.addEventListener("close", () => reject(new Error("a thread ended without an answer")));
  try {
    worker.postMessage(job, transferable(handsOver));
    const answer = v.parse(Answer, await (signal ? unlessAborted(promise, signal) : promise));
    if ("error" in answer) throw invalid(answer.error);
    return answer.value;
  } finally {
    worker.terminate();
  }
}

/** All that such a thread's entry point does. */
export function answerJob<Job>(perform: (job: Job) => unknown): void {
  self.onmessage = ({ data: job }: { data: Job }) => {
    Promise.try(perform, job)
      .then((value) => self.postMessage({ value }, transferable(value)))
      .catch((error: unknown) => self.postMessage({ error: messageOf(error) }));
  };
}
