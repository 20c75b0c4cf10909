import { isAscii, isUtf8 } from "node:buffer";
import { invalid } from "../../base/errors.ts";

/** One character for each byte, so that whatever is not replaced stays as it was, in any encoding. */
const asBytes = (text: string | Uint8Array): string => Buffer.from(text).toString("latin1");

/** Replaces text that occurs exactly once, or else everywhere if `all`. A file's CRLF line endings are kept. */
export function replaceExactly(
  file: Uint8Array,
  { old_text, new_text, replace_all }: { old_text: string; new_text: string; replace_all?: boolean | null },
): { bytes: Uint8Array; replaced: number } {
  // The text is written as UTF-8, with which other encodings share ASCII at most.
  if (!isUtf8(file) && (file.includes(0) || !isAscii(Buffer.from(old_text + new_text))))
    throw invalid("the file is not UTF-8, so this edit would garble it. Use run_code, with the file's own encoding.");
  const content = asBytes(file);
  const isCrlf = content.includes("\r\n") && !/(?<!\r)\n/.test(content);
  const fitted = (text: string): string => asBytes(isCrlf ? text.replace(/\r?\n/g, "\r\n") : text);
  const old = fitted(old_text);
  const first = content.indexOf(old);
  if (first === -1) throw invalid("old_text is not in the file. Read the file, and copy the text exactly.");
  if (!replace_all && content.includes(old, first + 1))
    throw invalid("old_text is in the file more than once. Include more around it, or set replace_all.");
  const between = content.split(old);
  return { bytes: Buffer.from(between.join(fitted(new_text)), "latin1"), replaced: between.length - 1 };
}
