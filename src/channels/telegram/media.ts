// Fetches what a message carries: a file for the model, or the words of a recording.
import { backoff, pause, SECOND } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import { Transcriber } from "../../model/transcription.ts";
import type { FileData } from "../../store/blobs.ts";
import type { User } from "../../store/users.ts";
import { attachmentsOf, safeName } from "../attachments.ts";
import { download, isRefusal, retryAfterMs } from "./api.ts";
import type { Content, Message } from "./updates.ts";

const MAX_VOICE_MB = 2;
const MAX_VOICE_MINUTES = 5;
const MB = 2 ** 20;
const MAX_FILE_MB = 20;
const DOWNLOAD_TRIES = 4;
const FILE_TOO_LARGE = `that file is too large: Telegram lets a bot download up to ${MAX_FILE_MB} MB`;
const VOICE_TOO_LARGE = `that recording is too long or too large: I transcribe up to ${MAX_VOICE_MINUTES} minutes and ${MAX_VOICE_MB} MB`;

type Remote = NonNullable<Content["document"]>;
type Recording = NonNullable<Content["voice"]>;

export interface Fetched {
  attachments: FileData[];
  transcript?: string;
}

function largestPhoto({ photo }: Content): Remote | undefined {
  const largest = photo?.toSorted((a, b) => b.width - a.width)[0];
  return largest && { ...largest, file_name: "photo.jpg" };
}

/** The transcript keeps no images, so a reply to a photo brings that photo again. */
function fileOf(message: Message): Remote | undefined {
  const own =
    largestPhoto(message) ?? message.document ?? (message.video && { file_name: "video.mp4", ...message.video });
  return own ?? (message.media_group_id === undefined ? largestPhoto(message.reply_to_message ?? {}) : undefined);
}

/** An edit changes words, and brings no file. */
export function hasMedia(message: Message): boolean {
  return message.edit_date === undefined && (message.voice ?? message.audio ?? fileOf(message)) !== undefined;
}

export class Media {
  readonly #transcriber: Transcriber;

  constructor(private readonly services: Pick<App, "config" | "budget" | "store" | "log">) {
    this.#transcriber = new Transcriber(services.config);
  }

  /** Throws an `AthenaError` that tells the user why not. */
  async fetch(user: User, message: Message, stop: AbortSignal): Promise<Fetched> {
    if (!hasMedia(message)) return { attachments: [] };
    const refusal = this.services.budget.refusal(user);
    if (refusal) throw new AthenaError("limit", refusal);
    const recording = message.voice ?? message.audio;
    if (recording) return { attachments: [], transcript: await this.#transcribe(user, recording, stop) };
    const file = fileOf(message);
    if (!file) return { attachments: [] };
    const bytes = await this.#download(file, MAX_FILE_MB, FILE_TOO_LARGE, stop);
    return { attachments: await attachmentsOf({ name: file.file_name ?? "", mime: file.mime_type ?? "", bytes }) };
  }

  /** The stated size is optional, so the real one is checked as well. */
  async #download(
    { file_id, file_size = 0 }: Remote,
    maxMb: number,
    tooLarge: string,
    stop: AbortSignal,
  ): Promise<Uint8Array> {
    if (file_size > maxMb * MB) throw new AthenaError("too_large", tooLarge);
    for (let tries = 1; ; tries++) {
      const result = await download(this.services.config, file_id, stop).catch((error: unknown) => ({ error }));
      if (result instanceof Uint8Array && result.length <= maxMb * MB) return result;
      if (result instanceof Uint8Array || /too big/i.test(messageOf(result.error)))
        throw new AthenaError("too_large", tooLarge);
      stop.throwIfAborted();
      if (tries === DOWNLOAD_TRIES || isRefusal(result.error)) {
        this.services.log.warn(`Telegram: a download failed: ${messageOf(result.error)}`);
        throw new AthenaError("unavailable", "I could not download that from Telegram; please send it again");
      }
      await pause(retryAfterMs(result.error) ?? backoff(tries, SECOND / 8, SECOND), stop);
    }
  }

  async #transcribe(user: User, recording: Recording, stop: AbortSignal): Promise<string> {
    const { budget, store, log } = this.services;
    if (recording.duration > MAX_VOICE_MINUTES * 60) throw new AthenaError("too_large", VOICE_TOO_LARGE);
    const bytes = await this.#download(recording, MAX_VOICE_MB, VOICE_TOO_LARGE, stop);
    const audio = {
      name: safeName(recording.file_name ?? "voice.ogg"),
      mime: recording.mime_type ?? "audio/ogg",
      bytes,
    };
    try {
      const { text, expense } = await this.#transcriber.transcribe(audio, recording.duration, stop);
      await store.db.commit(() => budget.charge(user, expense));
      if (text.trim() === "") throw new Error("it holds no speech");
      return text.trim();
    } catch (error) {
      stop.throwIfAborted();
      log.warn(`Telegram: a recording was not transcribed: ${messageOf(error)}`);
      const advice = error instanceof AthenaError && user.isOwner ? `: ${error.message}` : "";
      throw new AthenaError("unavailable", `I could not transcribe that voice note${advice}`);
    }
  }
}
