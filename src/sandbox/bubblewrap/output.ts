import type { Sink } from "../sandbox.ts";
import type { Program } from "./init.ts";

/** How long to wait for more from a program that has exited, when something that it left behind holds its output open. */
const LINGER_MS = 200;

/** Hands a program's output to `sink`, no faster than it is taken, and resolves at the end of it. */
export async function drain({ connection, exited }: Program, sink: Sink): Promise<void> {
  const { promise: finished, resolve: finish, reject } = Promise.withResolvers<void>();
  let taking: Promise<void> | undefined;
  let lingering: Timer | undefined;
  connection.on("end", finish).on("close", finish);
  connection.on("data", (chunk: Buffer) => {
    lingering?.refresh();
    taking = Promise.try(sink, chunk)
      .then(() => {
        taking = undefined;
        connection.resume();
      })
      .catch(reject);
    connection.pause();
  });
  const linger = (): void => {
    lingering = setTimeout(() => (taking ? linger() : finish()), LINGER_MS).unref();
  };
  exited.then(linger, () => finish());
  try {
    await finished;
    await taking;
  } finally {
    connection.destroy();
  }
}

/** Finds the end of one evaluation in an interpreter's output: a marker, then three digits of exit code. */
export class MarkerScanner {
  #held: Buffer = Buffer.alloc(0);
  readonly #marker: Buffer;

  constructor(marker: string) {
    this.#marker = Buffer.from(marker);
  }

  /** Gives what is surely output. `exitCode` comes once the marker is whole, and `rest` is whatever followed it. */
  push(chunk: Uint8Array): { output: Uint8Array; exitCode?: number; rest?: Uint8Array } {
    const data =
      this.#held.length > 0
        ? Buffer.concat([this.#held, chunk])
        : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const at = data.indexOf(this.#marker);
    const end = at + this.#marker.length + 3;
    if (at !== -1 && end <= data.length) {
      this.#held = Buffer.alloc(0);
      return {
        output: data.subarray(0, at),
        exitCode: Number(data.toString("latin1", end - 3, end)),
        rest: data.subarray(end),
      };
    }
    const from = Math.max(0, data.length - this.#marker.length);
    const doubtful = at === -1 ? data.indexOf(this.#marker.subarray(0, 1), from) : at;
    this.#held = data.subarray(doubtful === -1 ? data.length : doubtful);
    return { output: data.subarray(0, data.length - this.#held.length) };
  }
}
