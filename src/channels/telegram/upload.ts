// Sends one file to a chat. Making the request copies the file twice, so a large one is sent by a thread.
import * as v from "valibot";
import { MINUTE } from "../../base/clock.ts";
import { askThread, BULK_BYTES } from "../../base/thread.ts";
import type { FileData } from "../../store/blobs.ts";
import type { Target } from "./address.ts";
import { BotError, type BotSettings, connect } from "./api.ts";

const TIMEOUT_MS = 5 * MINUTE;

const Failure = v.optional(
  v.object({ message: v.string(), status: v.optional(v.number()), retryAfterMs: v.optional(v.number()) }),
);

export interface Upload {
  as: "photo" | "document";
  to: Target;
  file: FileData;
  caption?: string;
}

export function uploadHere(settings: BotSettings, { as, to, file, caption }: Upload): Promise<unknown> {
  const api = connect(settings, TIMEOUT_MS);
  const content = new File([file.bytes], file.name, { type: file.mime });
  return as === "photo"
    ? api.sendPhoto({ ...to, caption, photo: content })
    : api.sendDocument({ ...to, caption, document: content });
}

/** The bytes of a large file are left empty. */
export async function upload({ TELEGRAM_BOT_TOKEN, TELEGRAM_API_URL }: BotSettings, what: Upload): Promise<unknown> {
  const settings = { TELEGRAM_BOT_TOKEN, TELEGRAM_API_URL };
  const { bytes } = what.file;
  if (bytes.length <= BULK_BYTES) return uploadHere(settings, what);
  const answer = await askThread("channels/telegram/upload-thread.ts", { settings, what }, { handsOver: bytes });
  const failure = v.parse(Failure, answer);
  return failure && Promise.reject(new BotError(failure.message, failure.status, failure.retryAfterMs));
}
