// Bytes from outside as text for the model: a PDF, a web page or a text file.
import { unlessAborted } from "../clock.ts";
import { invalid } from "../errors.ts";
import { type Document, decodeText, isPdf } from "./document.ts";
import type { Answer, Job } from "./worker.ts";

export const MAX_DOCUMENT_BYTES = 20 * 1024 * 1024;
/** A small PDF can unpack to any size. */
const MAX_GROWTH_BYTES = 1024 * 1024 * 1024;
/** The binary has it by its path under `src`, since scripts/build.ts names it as an entry point. */
const WORKER = Bun.isStandaloneExecutable ? "./base/documents/worker.ts" : `${import.meta.dir}/worker.ts`;

/** Parsing takes seconds on a large document, so it happens on a thread that can be ended. */
async function convert(job: Job, signal: AbortSignal, maxGrowthBytes: number): Promise<string | undefined> {
  const worker = new Worker(WORKER);
  const { promise, resolve, reject } = Promise.withResolvers<Answer>();
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.addEventListener("close", () => reject(new Error("a thread ended without an answer")));
  const ceiling = process.memoryUsage.rss() + maxGrowthBytes;
  const watchdog = setInterval(() => {
    if (process.memoryUsage.rss() > ceiling) reject(invalid("this document takes too much memory to read."));
  }, 50);
  try {
    worker.postMessage(job);
    const answer = await unlessAborted(promise, signal);
    if ("error" in answer) throw invalid(answer.error);
    return answer.text;
  } finally {
    clearInterval(watchdog);
    worker.terminate();
  }
}

/** Undefined for what is none of them. */
export async function textOf(
  document: Document,
  signal: AbortSignal,
  maxGrowthBytes = MAX_GROWTH_BYTES,
): Promise<string | undefined> {
  const { bytes, contentType, url } = document;
  if (isPdf(bytes)) return convert({ kind: "pdf", bytes }, signal, maxGrowthBytes);
  const text = decodeText(document);
  if (text === undefined || url === undefined) return text;
  const isHtml = contentType ? /html/i.test(contentType) : /^\s*<(!doctype )?html/i.test(text);
  return isHtml ? convert({ kind: "html", html: text, url }, signal, maxGrowthBytes) : text;
}
