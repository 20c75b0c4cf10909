// A command's output. Its head and tail stay in memory, and a long one goes to a file in the sandbox as it comes.
import { MIB, type Sandbox } from "./sandbox.ts";

const FOLDER = "/tmp/output";
/** /tmp is memory, so the file is capped too. */
const MAX_SAVED_BYTES = 100 * MIB;
const BATCH_BYTES = 4 * MIB;

export class Spool {
  readonly #path = `${FOLDER}/${crypto.randomUUID().slice(0, 8)}.txt`;
  #head: Uint8Array = new Uint8Array();
  #tail: Uint8Array = new Uint8Array();
  #batch: Uint8Array[] = [];
  #size = 0;
  #saved = 0;
  #saving = true;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly maxBytes: number,
  ) {}

  readonly take = async (chunk: Uint8Array): Promise<void> => {
    const { maxBytes } = this;
    if (this.#size < maxBytes) this.#head = Buffer.concat([this.#head, chunk.subarray(0, maxBytes - this.#size)]);
    this.#tail = (chunk.length >= maxBytes / 4 ? chunk : Buffer.concat([this.#tail, chunk])).subarray(-maxBytes / 4);
    this.#size += chunk.length;
    if (!this.#saving) return;
    this.#batch.push(chunk);
    if (this.#size - this.#saved >= BATCH_BYTES) await this.#save();
  };

  async #save(): Promise<void> {
    const batch = Buffer.concat(this.#batch.splice(0)).subarray(0, MAX_SAVED_BYTES - this.#saved);
    try {
      // Large outputs of earlier commands make way.
      if (this.#saved === 0 && batch.length >= BATCH_BYTES)
        await this.sandbox.exec(["find", FOLDER, "-size", "+4M", "-delete"]);
      await this.sandbox.writeFile(this.#path, batch, { append: true });
      this.#saved += batch.length;
      this.#saving = this.#saved < MAX_SAVED_BYTES;
    } catch {
      this.#saving = false;
    }
  }

  /** At most about `maxBytes`. */
  async finish(): Promise<string> {
    if (this.#size <= this.maxBytes) return Buffer.from(this.#head).toString();
    if (this.#saving && this.#batch.length > 0) await this.#save();
    const start = Buffer.from(this.#head.subarray(0, this.maxBytes * 0.75)).toString();
    const end = Buffer.from(this.#tail).toString();
    const kept = this.#saved === this.#size ? `All ${this.#size} bytes are` : `The first ${this.#saved} bytes are`;
    const where = this.#saved > 0 ? `${kept} in ${this.#path}` : "They could not be saved";
    // A character that a cut went through is dropped.
    return `${start.replace(/\uFFFD$/, "")}\n[… ${this.#size - this.maxBytes} bytes left out. ${where} …]\n${end.replace(/^\uFFFD{1,3}/, "")}`;
  }
}
