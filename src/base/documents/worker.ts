// The entry point of the thread that converts one document.
import { messageOf } from "../errors.ts";
import { pageMarkdown, pdfText } from "./convert.ts";

declare const self: Worker;

export type Job = { kind: "pdf"; bytes: Uint8Array } | { kind: "html"; html: string; url: string };
export type Answer = { text: string | undefined } | { error: string };

self.onmessage = async ({ data: job }: { data: Job }) => {
  try {
    const text = await (job.kind === "html" ? pageMarkdown(job.html, job.url) : pdfText(job.bytes));
    self.postMessage({ text } satisfies Answer);
  } catch (error) {
    self.postMessage({ error: messageOf(error) } satisfies Answer);
  }
};
