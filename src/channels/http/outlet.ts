// The memory that connections hold: bodies on their way in, requests at work, and answers that have not been read.
import { Busy } from "../../engine/intake/admission.ts";
import { Share } from "../../engine/shares.ts";
import type { User } from "../../store/users.ts";

declare global {
  /** Bun's types leave out the option. */
  interface ReadableStreamDirectController {
    start(options: { highWaterMark: number }): void;
  }
}

const KIB = 1024;
const MIB = 1024 * KIB;
/** What an open request counts as besides its bytes, which bounds their number too. */
const CONNECTION_BYTES = 32 * KIB;
/** An answer of this size fits in the socket, read or not. */
const SMALL_BYTES = 64 * KIB;
/** A client that has this much unread gets no more. What it missed is in the transcript. */
const MAX_UNREAD_BYTES = 8 * MIB;

const memory = new Share({ each: 128 * MIB, guests: 128 * MIB });
const readers = new WeakMap<Response, User>();

/** Says whose share a response counts against, before it is sent. */
export function addressTo(user: User | undefined, response: Response): Response {
  if (user) readers.set(response, user);
  return response;
}

function holdFor(response: Response, bytes: number): Disposable | undefined {
  const reader = readers.get(response);
  return reader && memory.hold(reader, bytes);
}

/** Counts a request against its user until the result is disposed of. Throws `Busy` if they hold their share already. */
export function holdRequest(user: User, bodyBytes: number): Disposable {
  if (memory.hasRoom(user)) return memory.hold(user, CONNECTION_BYTES + bodyBytes);
  throw new Busy(
    `your open requests and unread answers are at their limit of ${Math.round(memory.heldBy(user) / MIB)} MB`,
  );
}

/** A response that is written straight to its socket, and counts against its reader until they have read it or left. */
export class Outlet {
  readonly response: Response;
  isOpen = true;
  #reader: User | undefined;
  #socket: ReadableStreamDirectController | undefined;
  /** What was written before the response began. */
  readonly #early: string[] = [];
  #unread = 0;
  /** Characters written in all. */
  written = 0;
  #draining: Promise<void> | undefined;
  #whenDrained: (() => void) | undefined;
  readonly #onClose: Array<() => void> = [];
  readonly #closed = Promise.withResolvers<void>();

  /** `countsAs` is what it takes of the share just by being open. */
  constructor(headers: Record<string, string>, countsAs = CONNECTION_BYTES) {
    const body = new ReadableStream({
      type: "direct",
      pull: (socket) => this.#serve(socket, countsAs),
      cancel: () => this.close(),
    });
    this.response = new Response(body, { headers });
  }

  async #serve(socket: ReadableStreamDirectController, countsAs: number): Promise<void> {
    using _connection = holdFor(this.response, countsAs);
    this.#reader = readers.get(this.response);
    this.#socket = socket;
    this.#unread = 0;
    for (const chunk of this.#early.splice(0)) this.#send(socket, chunk);
    if (!this.#draining) this.#drained();
    await this.#closed.promise;
    await this.#draining;
    socket.close();
  }

  #send(socket: ReadableStreamDirectController, chunk: string): void {
    const written = socket.write(chunk);
    // A promise means that the socket's buffer is full. It settles once the client has caught up or left.
    if (typeof written === "number") return;
    const bytes = Buffer.byteLength(chunk);
    this.#unread += bytes;
    if (this.#reader) memory.add(this.#reader, bytes);
    const drained = (): void => this.#drained();
    this.#draining ??= written.then(drained, drained);
  }

  #drained(): void {
    if (this.#reader) memory.add(this.#reader, -this.#unread);
    const resume = this.#whenDrained;
    this.#unread = 0;
    this.#draining = this.#whenDrained = undefined;
    resume?.();
  }

  /** A writer that can wait should, and go on in `whenDrained`. */
  get isBackedUp(): boolean {
    return this.#unread > (this.#socket ? 0 : SMALL_BYTES);
  }

  /** For one writer, while it is backed up. */
  whenDrained(resume: () => void): void {
    this.#whenDrained = resume;
  }

  /** Does nothing once it is closed. */
  write(chunk: string): void {
    if (!this.isOpen) return;
    const isOverShare = this.isBackedUp && this.#reader && !memory.hasRoom(this.#reader);
    if (isOverShare || this.#unread > MAX_UNREAD_BYTES) return this.close();
    this.written += chunk.length;
    if (this.#socket) return this.#send(this.#socket, chunk);
    this.#early.push(chunk);
    this.#unread += chunk.length;
  }

  /** Each is called once, however the response ends. */
  onClose(...callbacks: Array<() => void>): void {
    this.#onClose.push(...callbacks);
  }

  /** What has been written is still delivered. */
  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#closed.resolve();
    for (const callback of this.#onClose) callback();
  }
}

/** For an answer that may not fit in the socket. It counts against its reader until they have read it or left. */
export function wholeResponse(body: string | Uint8Array, headers: Record<string, string>): Response {
  if (body.length <= SMALL_BYTES) return new Response(body, { headers });
  const bytes = Buffer.byteLength(body);
  let unsent = body;
  const pull = async (socket: ReadableStreamDirectController): Promise<void> => {
    using _unread = holdFor(response, CONNECTION_BYTES + bytes);
    // Bun gives a body that it has buffered whole a Content-Length.
    socket.start({ highWaterMark: bytes + 1 });
    void socket.write(unsent);
    unsent = "";
    await socket.end();
  };
  const response = new Response(new ReadableStream({ type: "direct", pull }), { headers });
  return response;
}
