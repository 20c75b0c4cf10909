// The entry point of the thread that converts one document.
import { messageOf } from "../errors.ts";
import { type Job, pageMarkdown, pdfText } from "./convert.ts";

declare const self: Worker;

self.onmessage = ({ data: job }: { data: Job }) => {
  (job.kind === "pdf" ? pdfText(job.bytes) : pageMarkdown(job.html, job.url)).then(
    (text) => self.postMessage({ text }),
    (error: unknown) => self.postMessage({ error: messageOf(error) }),
  );
};
