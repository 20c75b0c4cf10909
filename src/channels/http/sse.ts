import { SECOND } from "../../base/clock.ts";

const KEEP_ALIVE_MS = 15 * SECOND;
/** A client that has this much unread is cut off. What it missed is in the transcript. */
const MAX_UNREAD_CHARS = 8 * 1024 * 1024;
export const EVENT_STREAM = "text/event-stream";
const HEADERS = { "content-type": EVENT_STREAM, "cache-control": "no-store", "x-accel-buffering": "no" };

/** A server-sent event stream, written straight to its socket. Writing after the client has left does nothing. */
export class EventStream {
  readonly response: Response;
  isOpen = true;
  #socket: ReadableStreamDirectController | undefined;
  /** What was written before the response began. It opens with a comment, since Bun holds the headers back until a first write. */
  #early = ":\n\n";
  #unread = 0;
  readonly #onClose: Array<() => void> = [];
  readonly #closed = Promise.withResolvers<void>();
  readonly #keepAlive = setInterval(() => this.write(":\n\n"), KEEP_ALIVE_MS);

  constructor() {
    const body = new ReadableStream({
      type: "direct",
      pull: async (socket) => {
        this.#socket = socket;
        void socket.write(this.#early);
        await this.#closed.promise;
        socket.close();
      },
      cancel: () => this.close(),
    });
    this.response = new Response(body, { headers: HEADERS });
  }

  write(text: string): void {
    if (!this.isOpen) return;
    if (!this.#socket) this.#early += text;
    // A promise means that the socket's buffer is full.
    else if (typeof this.#socket.write(text) === "number") this.#unread = 0;
    else this.#unread += text.length;
    if (this.#unread > MAX_UNREAD_CHARS) this.close();
  }

  send(event: string, data: object, id?: number): void {
    this.write(`${id === undefined ? "" : `id: ${id}\n`}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
  }

  /** Each is called once, however the stream ends. */
  onClose(...callbacks: Array<() => void>): void {
    this.#onClose.push(...callbacks);
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearInterval(this.#keepAlive);
    this.#closed.resolve();
    for (const callback of this.#onClose) callback();
  }
}
