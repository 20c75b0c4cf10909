export interface Document {
  bytes: Uint8Array;
  /** As its server or sender gave it. */
  contentType?: string;
  /** Where it was fetched. Only then does HTML become Markdown. */
  url?: string;
}

export const MAX_TEXT_LENGTH = 25_000_000;
export const TOO_MUCH_TEXT = "this document's text is over 25 million characters.";
const SAMPLE_BYTES = 4096;
const UTF_16_MARK = /^(\xff\xfe|\xfe\xff)/;
/** Names of parts, which a zip archive holds uncompressed. */
const OFFICE_PARTS = ["[Content_Types].xml", "_rels/", "mimetypeapplication/vnd.oasis"];

/**
 * What a file is by its content, without reading it; undefined for what has no text to give.
 * Office keeps files of before 2007, and encrypted ones of any age, in a "compound" file.
 */
export function kindOf(bytes: Uint8Array): "pdf" | "office" | "compound" | "text" | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const start = buffer.toString("latin1", 0, SAMPLE_BYTES);
  if (/^(\xef\xbb\xbf)?\s*%PDF-/.test(start)) return "pdf";
  if (start.startsWith("\xd0\xcf\x11\xe0")) return "compound";
  if (start.startsWith("PK\x03\x04")) return OFFICE_PARTS.some((name) => buffer.includes(name)) ? "office" : undefined;
  return UTF_16_MARK.test(start) || !start.includes("\0") ? "text" : undefined;
}

/** Names what a reader would see and the text leaves out. Empty if there is nothing. */
export function missingNote(things: readonly string[]): string {
  return things.length > 0 ? `[Missing from this text: ${[...new Set(things)].join(", ")}.]` : "";
}
