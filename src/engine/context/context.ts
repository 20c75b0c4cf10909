// What the model is sent: a pure function of the transcript, kept between calls so that a new row costs only itself.

import { MAX_IMAGE_BYTES } from "../../base/image.ts";
import { isPlainImage } from "../../base/mime.ts";
import type { Message } from "../../model/provider.ts";
import { IMAGE_TOKENS, messageTokens } from "../../model/size.ts";
import type { FileData } from "../../store/blobs.ts";
import type { FileRef } from "../../store/entries.ts";
import type { Row } from "../../store/transcript.ts";
import { changesEarlierRows, type Outline } from "./outline.ts";
import {
  assistantMessage,
  clipped,
  endingMessage,
  hostNote,
  summaryMessage,
  toolMessage,
  userMessage,
} from "./render.ts";

const MAX_IMAGES = 4;
/** A message is held as text, and again as the provider encoded it. */
const BYTES_PER_TOKEN = 10;

interface PlacedImage {
  runId: string | null;
  /** How many messages come before it. */
  offset: number;
  file: FileRef;
}

/** What a feature may see of a context. */
export type ContextView = Pick<Context, "size" | "imageTokens" | "imagesOf"> & {
  readonly outline: Omit<Outline, "apply">;
};

export class Context {
  /** The ids of the calls in it, which a new call must not reuse. */
  readonly callIds = new Set<string>();
  readonly #messages: Message[] = [];
  #heldTokens = 0;
  #images: PlacedImage[] = [];
  /** The last size that the provider reported, and an estimate of what has been added since. */
  #reportedTokens: number | undefined;
  #addedTokens = 0;
  #reportedLength = -1;
  /** Calls that have no result yet. Other rows are held back until they have, since nothing may come between the two. */
  readonly #openCalls = new Set<string>();
  #calledByHost = false;
  #held: Array<() => void> = [];

  constructor(
    readonly outline: Outline,
    rows: readonly Row[],
    /** The `seq` of the first row that it has not seen. */
    public nextSeq: number,
  ) {
    for (const { content } of outline.pinned.values()) if (content) this.#write(hostNote(content));
    if (outline.summary) this.#write(summaryMessage(outline.summary.content));
    for (const row of rows) if (outline.shows(row)) this.#render(row);
  }

  /** Takes the transcript's next row. False means that it changes earlier ones, so the context must be built again. */
  extend(row: Row): boolean {
    if (row.entry.role === "marker") {
      if (changesEarlierRows(row.entry)) return false;
      this.outline.apply(row.seq, row.entry);
    }
    this.#render(row);
    this.nextSeq = row.seq + 1;
    return true;
  }

  #render(row: Row): void {
    const { seq } = row;
    const entry = clipped(row.entry, this.outline.allowance(seq));
    if (entry.role === "tool") {
      this.#write(toolMessage(entry, this.#calledByHost));
      this.#openCalls.delete(entry.callId);
      if (entry.images) this.#held.push(() => this.#placeImages(row, entry.images ?? []));
      if (this.#openCalls.size === 0) for (const release of this.#held.splice(0)) release();
    } else if (this.#openCalls.size > 0) {
      this.#held.push(() => this.#render(row));
    } else if (entry.role === "user") {
      this.#write(userMessage(entry));
      if (entry.attachments) this.#placeImages(row, entry.attachments);
    } else if (entry.role === "assistant") {
      this.#write(assistantMessage(seq > this.outline.dropped.reasoning ? entry : { ...entry, reasoning: undefined }));
      this.#calledByHost = entry.host === true;
      for (const { id } of entry.calls ?? []) {
        this.#openCalls.add(id);
        this.callIds.add(id);
      }
      if (entry.tokens !== undefined && seq > this.outline.changedAt) {
        this.#reportedTokens = entry.tokens;
        this.#addedTokens = 0;
        this.#reportedLength = this.#messages.length;
      }
    } else if (entry.type === "note" && !entry.pinned && entry.content) {
      this.#write(hostNote(entry.content));
    } else if (entry.type === "ending" && entry.status !== "limit") {
      // At a limit, the host's report has told the model already.
      this.#write(endingMessage(entry));
    }
  }

  #placeImages({ runId, seq }: Row, files: readonly FileRef[]): void {
    if (seq < this.outline.dropped.images) return;
    const shown = files.filter(({ mime, size }) => isPlainImage(mime) && size <= MAX_IMAGE_BYTES);
    this.#images = [
      ...this.#images.filter((image) => image.runId === runId),
      ...shown.map((file) => ({ runId, offset: this.#messages.length, file })),
    ];
  }

  #write(message: Message): void {
    const tokens = messageTokens(message);
    this.#messages.push(message);
    this.#addedTokens += tokens;
    this.#heldTokens += tokens;
  }

  /** Memory held, in bytes. */
  get weight(): number {
    return this.#heldTokens * BYTES_PER_TOKEN;
  }

  /** The size of the next request. `reported` is false while the provider has counted none of it; the prefix is then not included. */
  get size(): { tokens: number; reported: boolean } {
    return { tokens: (this.#reportedTokens ?? 0) + this.#addedTokens, reported: this.#reportedTokens !== undefined };
  }

  /** The size of the last request that the provider took, if the conversation has only grown since. */
  get acceptedTokens(): number {
    return this.#reportedTokens ?? 0;
  }

  /** What a run's images add to `size`, until the provider has counted them. */
  imageTokens(runId: string): number {
    const uncounted = this.imagesOf(runId).filter(({ offset }) => offset >= this.#reportedLength);
    return Math.min(uncounted.length, MAX_IMAGES) * IMAGE_TOKENS;
  }

  /** Only the run that an image came with sees it, so later turns never pay for it. */
  imagesOf(runId: string): readonly PlacedImage[] {
    return this.#images.filter((image) => image.runId === runId);
  }

  /** The request's messages, with the run's newest images each in a user message, where every provider takes them. */
  messages(runId: string, read: (id: string) => FileData | undefined): Message[] {
    const messages = this.#messages.slice();
    for (const [age, { offset, file }] of this.imagesOf(runId).toReversed().entries())
      messages.splice(offset, 0, imageMessage(file, age < MAX_IMAGES ? read(file.id) : undefined));
    return messages;
  }
}

function imageMessage({ name, mime }: FileRef, data: FileData | undefined): Message {
  if (!data) return { role: "user", text: "[older image omitted]" };
  return { role: "user", text: `[Image: ${name}]`, images: [{ mime, bytes: data.bytes }] };
}
