// Bytes from outside as text for the model: a PDF, a web page or a text file.
import { isUtf8 } from "node:buffer";
import sniffEncoding from "html-encoding-sniffer";
import * as v from "valibot";
import { unlessAborted } from "../clock.ts";
import { invalid } from "../errors.ts";
import { startThread } from "../thread.ts";
import type { Job } from "./convert.ts";

export const MAX_DOCUMENT_BYTES = 20 * 1024 * 1024;
/** A small PDF can unpack to any size. */
const MAX_GROWTH_BYTES = 1024 * 1024 * 1024;

const Answer = v.union([v.object({ text: v.string() }), v.object({ error: v.string() })]);

export interface Document {
  bytes: Uint8Array;
  /** As its server or sender gave it. */
  contentType?: string;
  /** Where it was fetched. Only then does HTML become Markdown. */
  url?: string;
}

/** Parsing takes seconds on a large document, so it happens on a thread that can be ended. */
async function convert(job: Job, signal: AbortSignal, maxGrowthBytes: number): Promise<string> {
  const worker = startThread("base/documents/worker.ts");
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  const ceiling = process.memoryUsage.rss() + maxGrowthBytes;
  const watchdog = setInterval(() => {
    if (process.memoryUsage.rss() > ceiling) reject(invalid("this document takes too much memory to read."));
  }, 50);
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.postMessage(job);
  try {
    const answer = v.parse(Answer, await unlessAborted(promise, signal));
    if ("error" in answer) throw invalid(answer.error);
    return answer.text;
  } finally {
    clearInterval(watchdog);
    worker.terminate();
  }
}

export function isPdf(bytes: Uint8Array): boolean {
  return /^\s*%PDF-/.test(Buffer.from(bytes.subarray(0, 1024)).toString());
}

/** Undefined for what is not text. */
export function decodeText({ bytes, contentType = "", url }: Document): string | undefined {
  const hints = {
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    defaultEncoding: isUtf8(bytes) ? "UTF-8" : "windows-1252",
    // A <meta> in a text file is only text.
    maxPrescanBytes: url === undefined ? 0 : undefined,
  };
  const encoding = sniffEncoding(bytes, hints);
  // oxlint-disable-next-line typescript/consistent-type-assertions -- Bun decodes every WHATWG encoding, though its types name few
  const text = new TextDecoder(encoding as Bun.Encoding).decode(bytes);
  return text.includes("\0") ? undefined : text;
}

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
