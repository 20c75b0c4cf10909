// Fetches what a message carries: a file for the model, or the words of a recording.
import { backoff, pause, SECOND } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { Transcriber } from "../../model/transcription.ts";
import type { FileData } from "../../store/blobs.ts";
import type { User } from "../../store/users.ts";
import { attachmentsOf, safeName } from "../attachments.ts";
import type { Chat } from "./chat.ts";
import { hasStatus, isRefusal, retryAfterMs } from "./errors.ts";
import type { Message, RemoteFile } from "./events.ts";

/** The most that providers take. */
const MAX_VOICE_MB = 25;
/** Gives a recording's cost where its length is not stated. Speech is seldom stored at less than 16 kbit/s. */
const VOICE_BYTES_PER_SECOND = 2000;
const MB = 2 ** 20;
const DOWNLOAD_TRIES = 4;

type Recording = NonNullable<Message["recording"]>;

export interface Fetched {
  attachments: FileData[];
  transcript?: string;
}

/** An edit changes words, and brings no file. */
export function hasMedia(message: Message): boolean {
  return !message.isEdit && (message.recording ?? message.file) !== undefined;
}

export class Media {
  readonly #transcriber: Transcriber;

  constructor(private readonly chat: Chat) {
    this.#transcriber = new Transcriber(chat.app.config);
  }

  /** Throws an `AthenaError` that tells the user why not. */
  async fetch(user: User, message: Message, stop: AbortSignal): Promise<Fetched> {
    if (!hasMedia(message)) return { attachments: [] };
    const refusal = this.chat.app.budget.refusal(user);
    if (refusal) throw new AthenaError("limit", refusal);
    const { recording, file } = message;
    if (recording) return { attachments: [], transcript: await this.#transcribe(user, recording, stop) };
    if (!file) return { attachments: [] };
    const { downloadMb } = this.chat.adapter.limits;
    const tooLarge = `that file is too large: ${this.chat.messenger.title} lets a bot download up to ${downloadMb} MB`;
    const bytes = await this.#download(file, downloadMb, tooLarge, stop);
    return { attachments: await attachmentsOf({ name: file.name ?? "", mime: file.mime ?? "", bytes }) };
  }

  /** The stated size is optional, so the real one is checked as well. */
  async #download(file: RemoteFile, maxMb: number, tooLarge: string, stop: AbortSignal): Promise<Uint8Array> {
    const { adapter, messenger } = this.chat;
    if ((file.size ?? 0) > maxMb * MB) throw new AthenaError("too_large", tooLarge);
    for (let tries = 1; ; tries++) {
      const result = await adapter.download(file.id, stop).catch((error: unknown) => ({ error }));
      if (result instanceof Uint8Array && result.length <= maxMb * MB) return result;
      if (result instanceof Uint8Array || hasStatus(result.error, 413)) throw new AthenaError("too_large", tooLarge);
      stop.throwIfAborted();
      if (result.error instanceof AthenaError) throw result.error;
      if (tries === DOWNLOAD_TRIES || isRefusal(result.error)) {
        this.chat.log("warn", `a download failed: ${messageOf(result.error)}`);
        throw new AthenaError("unavailable", `I could not download that from ${messenger.title}; please send it again`);
      }
      await pause(retryAfterMs(result.error) ?? backoff(tries, SECOND / 8, SECOND), stop);
    }
  }

  async #transcribe(user: User, recording: Recording, stop: AbortSignal): Promise<string> {
    const { budget, store } = this.chat.app;
    const maxMb = Math.min(MAX_VOICE_MB, this.chat.adapter.limits.downloadMb);
    const bytes = await this.#download(
      recording,
      maxMb,
      `that recording is too large: I transcribe up to ${maxMb} MB`,
      stop,
    );
    const seconds = recording.seconds || bytes.length / VOICE_BYTES_PER_SECOND;
    const audio = { name: safeName(recording.name ?? "voice.ogg"), mime: recording.mime ?? "audio/ogg", bytes };
    try {
      const { text, expense } = await this.#transcriber.transcribe(audio, seconds, stop);
      await store.db.commit((tx) => budget.charge(tx, user, expense));
      if (text.trim() === "") throw new Error("it holds no speech");
      return text.trim();
    } catch (error) {
      stop.throwIfAborted();
      this.chat.log("warn", `a recording was not transcribed: ${messageOf(error)}`);
      const advice =
        error instanceof AthenaError && (user.isOwner || error.code === "too_large") ? `: ${error.message}` : "";
      throw new AthenaError("unavailable", `I could not transcribe that voice note${advice}`);
    }
  }
}
