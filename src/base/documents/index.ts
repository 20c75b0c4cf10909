// Bytes from outside as text for the model: a PDF, a web page or a text file.
import * as v from "valibot";
import { invalid } from "../errors.ts";
import { askThread, BULK_BYTES } from "../thread.ts";
import { type Document, decodeText, isPdf } from "./document.ts";
import type { Job } from "./worker.ts";

export const MAX_DOCUMENT_BYTES = 20 * 1024 * 1024;
/** A small PDF can unpack to any size. */
const MAX_GROWTH_BYTES = 1024 * 1024 * 1024;

/** Parsing takes seconds on a large document, so it happens on a thread that can be ended. */
async function convert(job: Job, signal: AbortSignal, maxGrowthBytes: number): Promise<string | undefined> {
  const overgrown = new AbortController();
  const ceiling = process.memoryUsage.rss() + maxGrowthBytes;
  const watchdog = setInterval(() => {
    if (process.memoryUsage.rss() > ceiling) overgrown.abort(invalid("this document takes too much memory to read."));
  }, 50);
  try {
    const options = {
      signal: AbortSignal.any([signal, overgrown.signal]),
      handsOver: "bytes" in job ? job.bytes : undefined,
    };
    return v.parse(v.optional(v.string()), await askThread("base/documents/worker.ts", job, options));
  } finally {
    clearInterval(watchdog);
  }
}

/** Undefined for what is none of them. The bytes of a large document are left empty. */
export async function textOf(
  document: Document,
  signal: AbortSignal,
  maxGrowthBytes = MAX_GROWTH_BYTES,
): Promise<string | undefined> {
  const { bytes, contentType, url } = document;
  if (isPdf(bytes)) return convert({ kind: "pdf", bytes }, signal, maxGrowthBytes);
  const text =
    bytes.length > BULK_BYTES
      ? await convert({ kind: "text", ...document }, signal, maxGrowthBytes)
      : decodeText(document);
  if (text === undefined || url === undefined) return text;
  const isHtml = contentType ? /html/i.test(contentType) : /^\s*<(!doctype )?html/i.test(text);
  return isHtml ? convert({ kind: "html", html: text, url }, signal, maxGrowthBytes) : text;
}
