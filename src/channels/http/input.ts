// What comes with a message besides its text.
import * as v from "valibot";
import { AthenaError, invalid } from "../../base/errors.ts";
import type { Message } from "../../engine/intake/turns.ts";
import type { FileData } from "../../store/blobs.ts";
import { attachmentsOf, wordsAbout } from "../attachments.ts";

const MAX_KEY_LENGTH = 256;
const MAX_NAME_LENGTH = 1000;
const MAX_FILES = 10;
const MAX_FILE_MB = 20;
/** Room for the files as base64, and for the longest text. */
export const MAX_UPLOAD_BODY_BYTES = 30 * 1024 * 1024;

const Upload = v.object({
  name: v.pipe(v.string(), v.maxLength(MAX_NAME_LENGTH)),
  mime: v.optional(v.string()),
  data: v.pipe(v.string(), v.description("base64")),
});
export type Upload = v.InferOutput<typeof Upload>;
export const Uploads = v.pipe(v.array(Upload), v.maxLength(MAX_FILES, `must be at most ${MAX_FILES} files`));

export function idempotencyKey({ headers }: Request): string | undefined {
  const key = headers.get("idempotency-key");
  if (key === null) return undefined;
  if (key === "" || key.length > MAX_KEY_LENGTH)
    throw invalid(`Idempotency-Key must be 1 to ${MAX_KEY_LENGTH} characters`);
  return `http:${key}`;
}

function decode({ name, mime = "", data }: Upload): FileData {
  try {
    return { name, mime, bytes: Uint8Array.fromBase64(data) };
  } catch {
    throw invalid(`the data of ${name} is not base64`);
  }
}

export async function attachable(
  uploads: readonly Upload[],
): Promise<Pick<Message, "attachments" | "context" | "notice">> {
  const files = uploads.map(decode);
  if (files.reduce((sum, { bytes }) => sum + bytes.byteLength, 0) > MAX_FILE_MB * 1024 * 1024)
    throw new AthenaError("too_large", `the files are over ${MAX_FILE_MB} MB together`);
  const attachments: FileData[] = [];
  // One at a time, since a decoded photograph is large.
  for (const file of files) attachments.push(...(await attachmentsOf(file)));
  return { attachments, ...(await wordsAbout(attachments)) };
}
