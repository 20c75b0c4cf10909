import { SECOND } from "../../base/clock.ts";

const KEEP_ALIVE_MS = 15 * SECOND;
/** A client that has this many events unread is cut off. What it missed is in the transcript. */
const MAX_UNREAD_EVENTS = 10_000;
export const EVENT_STREAM = "text/event-stream";
const HEADERS = { "content-type": EVENT_STREAM, "cache-control": "no-store", "x-accel-buffering": "no" };

/** A server-sent event stream. Writing after the client has left does nothing. */
export class EventStream {
  readonly response: Response;
  /** Called once, however the stream ends. */
  onClose: (() => void) | undefined;
  #controller: ReadableStreamDefaultController<string> | undefined;
  readonly #keepAlive = setInterval(() => this.write(":\n\n"), KEEP_ALIVE_MS);

  constructor() {
    const body = new ReadableStream<string>({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => this.#release(),
    });
    this.response = new Response(body, { headers: HEADERS });
    // The headers are not sent until there is something to follow them.
    this.write(":\n\n");
  }

  get isOpen(): boolean {
    return this.#controller !== undefined;
  }

  write(text: string): void {
    if ((this.#controller?.desiredSize ?? 0) < -MAX_UNREAD_EVENTS) this.close();
    this.#controller?.enqueue(text);
  }

  send(event: string, data: object, id?: number): void {
    this.write(`${id === undefined ? "" : `id: ${id}\n`}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
  }

  close(): void {
    this.#controller?.close();
    this.#release();
  }

  #release(): void {
    if (!this.#controller) return;
    this.#controller = undefined;
    clearInterval(this.#keepAlive);
    this.onClose?.();
  }
}
