import { lineSplitter } from "./lines.ts";
import { tryJson } from "./parse.ts";

/** A suspended process stops reading. Its connection is dropped at this backlog. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;

interface LinkListener<Sent> {
  onOpen?(link: Link<Sent>): void;
  /** Without it, values wait for `hear`. */
  onValue?(link: Link<Sent>, value: unknown): void;
  onClose?(link: Link<Sent>): void;
}

/** JSON values, one to a line, over a unix socket. */
export class Link<Sent = object> implements Disposable {
  /** The process at the other end, once that is known. */
  peerId: string | undefined;
  readonly #closing = new AbortController();
  /** Aborts when either side hangs up or dies. */
  readonly closed = this.#closing.signal;
  readonly #split = lineSplitter();
  readonly #unheard: unknown[] = [];
  #wakeHearer = (): void => {};
  readonly #backlog: Uint8Array[] = [];
  #backlogBytes = 0;

  private constructor(private readonly socket: Bun.Socket<Link<Sent>>) {}

  /** The handlers that give each socket a `Link` as its `data`. */
  static handlers<Sent = object>({ onOpen, onValue, onClose }: LinkListener<Sent>): Bun.SocketHandler<Link<Sent>> {
    return {
      open(socket) {
        socket.data = new Link(socket);
        onOpen?.(socket.data);
      },
      data({ data: link }, bytes) {
        for (const value of link.#split(bytes).map(tryJson)) {
          if (onValue) onValue(link, value);
          else link.#unheard.push(value);
        }
        link.#wakeHearer();
      },
      drain: ({ data: link }) => link.#flush(),
      close({ data: link }) {
        link.#closing.abort();
        link.#wakeHearer();
        onClose?.(link);
      },
    };
  }

  /** Undefined if nobody listens there. */
  static async dial(path: string): Promise<Link | undefined> {
    return (await Bun.connect({ unix: path, socket: Link.handlers({}) }).catch(() => undefined))?.data;
  }

  /** The next value, or undefined once the other side has gone. */
  async hear(): Promise<unknown> {
    while (this.#unheard.length === 0 && !this.closed.aborted)
      await new Promise<void>((resolve) => (this.#wakeHearer = resolve));
    return this.#unheard.shift();
  }

  send(value: Sent): void {
    if (this.#backlogBytes > MAX_BACKLOG_BYTES) return this.socket.terminate();
    const line = Buffer.from(`${JSON.stringify(value)}\n`);
    this.#backlogBytes += line.length;
    if (this.#backlog.push(line) === 1) this.#flush();
  }

  #flush(): void {
    for (let next = this.#backlog[0]; next; next = this.#backlog[0]) {
      const written = Math.max(0, this.socket.write(next));
      this.#backlogBytes -= written;
      if (written < next.length) {
        this.#backlog[0] = next.subarray(written);
        return;
      }
      this.#backlog.shift();
    }
  }

  close(): void {
    this.socket.end();
  }

  /** Hangs up without waiting for the other side. */
  [Symbol.dispose](): void {
    this.socket.terminate();
  }
}
