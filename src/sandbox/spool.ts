// A command's output. Its head and tail stay in memory, and a long one goes to a file in the sandbox as it comes.
import { MIB, type Sandbox } from "./sandbox.ts";
import { writeInto } from "./scripts.ts";

const FOLDER = "/tmp/output";
/** /tmp is memory, so the file is capped too. */
const MAX_SAVED_BYTES = 100 * MIB;
const BATCH_BYTES = 4 * MIB;

/** Every chunk is copied into a buffer that is used again, so that a flood leaves nothing for the collector to keep. */
export class Spool {
  readonly #path = `${FOLDER}/${crypto.randomUUID().slice(0, 8)}.txt`;
  readonly #head: Buffer;
  readonly #tail: Buffer;
  #batch: Buffer | undefined;
  #batched = 0;
  #size = 0;
  #saved = 0;
  #saving = true;

  /** `maxBytes` is a multiple of four, and less than a batch. */
  constructor(
    private readonly sandbox: Sandbox,
    private readonly maxBytes: number,
  ) {
    this.#head = Buffer.allocUnsafe(maxBytes);
    this.#tail = Buffer.alloc(maxBytes / 4);
  }

  readonly take = async (chunk: Uint8Array): Promise<void> => {
    const before = this.#size;
    this.#size += chunk.length;
    if (before < this.maxBytes) this.#head.set(chunk.subarray(0, this.maxBytes - before), before);
    const newest = chunk.subarray(-this.#tail.length);
    this.#tail.copyWithin(0, newest.length).set(newest, this.#tail.length - newest.length);
    if (this.#size <= this.maxBytes) return;
    if (!this.#batch) await this.#keep(this.#head.subarray(0, before));
    await this.#keep(chunk);
  };

  async #keep(bytes: Uint8Array): Promise<void> {
    this.#batch ??= Buffer.allocUnsafe(BATCH_BYTES);
    for (let rest = bytes; this.#saving && rest.length > 0; ) {
      const fitting = rest.subarray(0, BATCH_BYTES - this.#batched);
      this.#batch.set(fitting, this.#batched);
      this.#batched += fitting.length;
      rest = rest.subarray(fitting.length);
      if (this.#batched === BATCH_BYTES) await this.#save(this.#batch);
    }
  }

  async #save(batch: Uint8Array): Promise<void> {
    this.#batched = 0;
    try {
      // Large outputs of earlier commands make way.
      if (this.#saved === 0 && batch.length === BATCH_BYTES)
        await this.sandbox.exec(["find", FOLDER, "-size", "+4M", "-delete"]);
      await writeInto(this.sandbox, this.#path, batch, { append: true });
      this.#saved += batch.length;
      this.#saving = this.#saved < MAX_SAVED_BYTES;
    } catch {
      this.#saving = false;
    }
  }

  /** At most about `maxBytes`. */
  async finish(): Promise<string> {
    if (!this.#batch) return this.#head.toString("utf8", 0, this.#size);
    if (this.#batched > 0) await this.#save(this.#batch.subarray(0, this.#batched));
    // A character that a cut went through is dropped.
    const start = this.#head.toString("utf8", 0, this.maxBytes - this.#tail.length).replace(/\uFFFD$/, "");
    const end = this.#tail.toString().replace(/^\uFFFD{1,3}/, "");
    const kept = this.#saved === this.#size ? `All ${this.#size} bytes are` : `The first ${this.#saved} bytes are`;
    const where = this.#saved > 0 ? `${kept} in ${this.#path}` : "They could not be saved";
    return `${start}\n[… ${this.#size - this.maxBytes} bytes left out. ${where} …]\n${end}`;
  }
}
