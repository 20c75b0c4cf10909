import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { tryJson } from "../base/parse.ts";

/** A conversation in lines of JSON over a unix socket. */
export class Line implements Disposable {
  /** Aborts when either side hangs up or dies. */
  readonly closed: AbortSignal;
  readonly #heard: AsyncIterator<string, undefined>;

  constructor(private readonly socket: Socket) {
    const closing = new AbortController();
    const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
    socket
      .on("error", () => socket.destroy())
      .on("close", () => {
        lines.close();
        closing.abort();
      });
    this.closed = closing.signal;
    this.#heard = lines[Symbol.asyncIterator]();
  }

  /** Undefined if nobody listens there. */
  static dial(path: string): Promise<Line | undefined> {
    return new Promise((resolve) => {
      const socket = connect(path, () => resolve(new Line(socket))).once("error", () => resolve(undefined));
    });
  }

  say(message: object): void {
    if (this.socket.writable) this.socket.write(`${JSON.stringify(message)}\n`);
  }

  /** Undefined once the other side has gone. */
  async hear(): Promise<unknown> {
    const next = await this.#heard.next().catch(() => undefined);
    return tryJson(next?.value ?? "");
  }

  [Symbol.dispose](): void {
    this.socket.destroy();
  }
}
