// The entry point of the thread that converts one document.
import { answerJob } from "../thread.ts";
import { type Document, decodeText } from "./document.ts";

export type Job = ({ kind: "text" | "pdf" } & Document) | { kind: "html"; html: string; url: string };

answerJob(async (job: Job) => {
  if (job.kind === "text") return decodeText(job);
  const { pageMarkdown, pdfText } = await import("./convert.ts");
  return job.kind === "html" ? pageMarkdown(job.html, job.url) : pdfText(job.bytes);
});
