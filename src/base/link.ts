import { tryJson } from "./parse.ts";

/** A suspended process stops reading. Its connection is dropped at this backlog. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;

interface LinkListener<Sent> {
  onValue(link: Link<Sent>, value: unknown): void;
  onClose(link: Link<Sent>): void;
}

/** JSON values, one to a line, over a socket. */
export class Link<Sent> {
  /** The process at the other end, once that is known. */
  peerId: string | undefined;
  readonly #decoder = new TextDecoder();
  readonly #backlog: Uint8Array[] = [];
  #backlogBytes = 0;
  #partial = "";

  private constructor(private readonly socket: Bun.Socket<Link<Sent>>) {}

  /** The handlers that give each socket a `Link` as its `data`. */
  static handlers<Sent>({ onValue, onClose }: LinkListener<Sent>): Bun.SocketHandler<Link<Sent>> {
    return {
      open(socket) {
        socket.data = new Link(socket);
      },
      data({ data: link }, bytes) {
        const lines = link.#decoder.decode(bytes, { stream: true }).split("\n");
        lines[0] = link.#partial + lines[0];
        link.#partial = lines.pop() ?? "";
        for (const line of lines) onValue(link, tryJson(line));
      },
      drain: ({ data: link }) => link.#flush(),
      close: ({ data: link }) => onClose(link),
    };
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
}
