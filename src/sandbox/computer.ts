// One tool call's use of a sandbox, whichever process holds it.
import { AthenaError } from "../base/errors.ts";
import type { Tracer } from "../telemetry/tracer.ts";
import { type Command, type Operation, PART_BYTES, type Reply } from "./protocol.ts";
import { MIB } from "./sandbox.ts";

export class Computer {
  /** What the model must be told along with the result. */
  readonly notes: string[] = [];

  constructor(
    private readonly send: (operation: Operation) => Promise<Reply>,
    /** It has the network until the call ends. */
    readonly online: boolean,
    private readonly tracing: { tracer: Tracer | undefined; parent: string | undefined; backend: string },
  ) {}

  async #ask(operation: Operation): Promise<Reply> {
    const reply = await this.send(operation);
    this.notes.push(...reply.notes);
    return reply;
  }

  async run(command: Command): Promise<Reply> {
    const { tracer, parent, backend } = this.tracing;
    const attributes = { "athena.sandbox.backend": backend, "athena.sandbox.kind": command.type };
    const span = tracer?.start("sandbox.exec", { parent, attributes });
    try {
      const reply = await this.#ask(command);
      span?.set({ "process.exit.code": reply.exitCode });
      if (reply.exitCode === undefined) span?.fail("timeout", "the command ran out of time");
      return reply;
    } catch (error) {
      span?.fail("sandbox", "the command did not finish");
      throw error;
    } finally {
      span?.end();
    }
  }

  /** A result as the model reads it: the text, then the sandbox's notes and any others, each in brackets. */
  withNotes(text: string, ...others: string[]): string {
    return [text, ...[...this.notes, ...others].map((note) => `[${note}]`)].filter(Boolean).join("\n");
  }

  /** The same for a command, whose first note says how it ended unless it ended well. */
  report({ text, exitCode }: Reply, ...others: string[]): string {
    const ending = exitCode === undefined ? "It ran out of time and was stopped." : `Exit code ${exitCode}.`;
    return this.withNotes([text.trimEnd(), exitCode !== 0 && `[${ending}]`].filter(Boolean).join("\n"), ...others);
  }

  /** A whole file. One over `maxBytes` is refused after its first part. */
  async read(path: string, maxBytes: number): Promise<Uint8Array> {
    const parts: Uint8Array[] = [];
    for (let offset = 0; ; offset += PART_BYTES) {
      const { text, size = 0 } = await this.#ask({ type: "read", path, offset, maxBytes: PART_BYTES });
      if (size > maxBytes || offset > maxBytes)
        throw new AthenaError("too_large", `${path} is ${size} bytes, over this tool's limit of ${maxBytes / MIB} MB.`);
      const part = Uint8Array.fromBase64(text);
      parts.push(part);
      if (part.length < PART_BYTES || offset + PART_BYTES === size) return Buffer.concat(parts, offset + part.length);
    }
  }

  async write(path: string, bytes: Uint8Array): Promise<void> {
    for (let offset = 0; offset === 0 || offset < bytes.length; offset += PART_BYTES) {
      const base64 = bytes.subarray(offset, offset + PART_BYTES).toBase64();
      await this.#ask({ type: "write", path, base64, append: offset > 0 });
    }
  }
}
