// Bytes from outside as text for the model: a PDF, an Office file, a web page or a text file.
import { SECOND, unlessAborted } from "../clock.ts";
import { invalid } from "../errors.ts";
import { type Document, kindOf } from "./document.ts";
import type { Answer } from "./worker.ts";

export const MAX_DOCUMENT_BYTES = 20 * 1024 * 1024;
/** A small PDF can unpack to any size. */
const MAX_GROWTH_BYTES = 1024 * 1024 * 1024;
const MAX_SECONDS = 20;
/** The binary has it by its path under `src`, since scripts/build.ts names it as an entry point. */
const WORKER = Bun.isStandaloneExecutable ? "./base/documents/worker.ts" : `${import.meta.dir}/worker.ts`;

/** Undefined for what is none of them. Parsing takes seconds on a large one, so it happens on a thread that can be ended. */
export async function textOf(
  document: Document,
  signal: AbortSignal,
  maxGrowthBytes = MAX_GROWTH_BYTES,
): Promise<string | undefined> {
  if (!kindOf(document.bytes)) return undefined;
  const worker = new Worker(WORKER);
  const { promise, resolve, reject } = Promise.withResolvers<Answer>();
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.addEventListener("close", () => reject(new Error("a thread ended without an answer")));
  const ceiling = process.memoryUsage.rss() + maxGrowthBytes;
  const deadline = performance.now() + MAX_SECONDS * SECOND;
  const watchdog = setInterval(() => {
    if (process.memoryUsage.rss() > ceiling) reject(invalid("this document takes too much memory to read."));
    if (performance.now() > deadline) reject(invalid(`this document takes over ${MAX_SECONDS} seconds to read.`));
  }, 50);
  try {
    worker.postMessage(document);
    const answer = await unlessAborted(promise, signal);
    if ("error" in answer) throw invalid(answer.error);
    return answer.text;
  } finally {
    clearInterval(watchdog);
    worker.terminate();
  }
}
