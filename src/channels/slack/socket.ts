// One Socket Mode connection.
import { on } from "node:events";
import { SECOND } from "../../base/clock.ts";
import { WireError } from "../chat/errors.ts";

const PING_MS = 15 * SECOND;

export class Socket implements Disposable {
  readonly #socket: WebSocket;
  readonly #ended = new AbortController();
  readonly #frames: AsyncIterable<unknown[]>;
  readonly #pinger: Timer;
  #wasHeard = false;

  /** `onAlive` is called whenever Slack answers a ping. */
  constructor(socket: WebSocket, stop: AbortSignal, onAlive: () => void, pingMs = PING_MS) {
    this.#socket = socket;
    this.#frames = on(socket, "message", { signal: AbortSignal.any([stop, this.#ended.signal]) });
    socket.addEventListener("open", () => (this.#wasHeard = true));
    socket.addEventListener("pong", () => ((this.#wasHeard = true), onAlive()));
    socket.addEventListener("close", ({ code }) => this.#ended.abort(`the socket closed with code ${code}`));
    this.#pinger = setInterval(() => {
      if (this.#wasHeard) socket.ping();
      else this.#ended.abort("the socket went silent");
      this.#wasHeard = false;
    }, pingMs);
  }

  /** Frames wait here, in order, until they are asked for. Throws once the connection is lost. */
  async *frames(): AsyncGenerator<string> {
    try {
      for await (const [event] of this.#frames) if (event instanceof MessageEvent) yield String(event.data);
    } catch {
      // The socket's own error would name its address, which is a secret.
      throw new WireError(String(this.#ended.signal.reason ?? "the socket failed"));
    }
  }

  acknowledge(envelope_id: string): void {
    this.#socket.send(JSON.stringify({ envelope_id }));
  }

  [Symbol.dispose](): void {
    clearInterval(this.#pinger);
    this.#ended.abort();
    this.#socket.close();
  }
}
