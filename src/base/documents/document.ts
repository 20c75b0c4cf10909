import { isUtf8 } from "node:buffer";
import sniffEncoding from "html-encoding-sniffer";

export interface Document {
  bytes: Uint8Array;
  /** As its server or sender gave it. */
  contentType?: string;
  /** Where it was fetched. Only then does HTML become Markdown. */
  url?: string;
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
