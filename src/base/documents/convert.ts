// Picks the reader for a document. Each is loaded only for a document of its kind.
import { invalid } from "../errors.ts";
import { type Document, kindOf } from "./document.ts";

async function plainText(document: Document): Promise<string | undefined> {
  const { contentType, url } = document;
  const { text, guess } = await (await import("./encoding.ts")).decodeText(document);
  if (text.includes("\0")) return undefined;
  const isHtml = contentType ? /html/i.test(contentType) : /^\s*<(!doctype )?html/i.test(text);
  const shown = isHtml && url !== undefined ? (await import("./html.ts")).pageMarkdown(text, url) : text;
  return guess ? `[The encoding is a guess: ${guess}. Letters and signs outside ASCII may be wrong.]\n${shown}` : shown;
}

function whyUnread(compound: Uint8Array): string {
  return Buffer.from(compound).includes("EncryptedPackage", 0, "utf16le")
    ? "this file is encrypted with a password. A copy without one can be read."
    : "this file is in an old Office format, such as doc or xls. A copy saved as docx, xlsx, pptx or PDF can be read.";
}

/** Undefined for what has no text to give. */
export async function convert(document: Document): Promise<string | undefined> {
  const { bytes } = document;
  const kind = kindOf(bytes);
  if (kind === "pdf") return (await import("./pdf.ts")).pdfText(bytes);
  if (kind === "office") return (await import("./office/index.ts")).officeText(bytes);
  if (kind === "compound") throw invalid(whyUnread(bytes));
  return kind && plainText(document);
}
