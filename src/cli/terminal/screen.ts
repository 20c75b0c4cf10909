// What a turn looks like in a terminal. Through a pipe, standard output gets only the reply.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { excerpt, printable, shortId } from "../../base/text.ts";
import type { SessionEvent } from "../../engine/delivery/events.ts";
import type { Outcome } from "../../engine/intake/outcome.ts";
import { VERDICTS } from "../../engine/tools/approvals.ts";
import type { App } from "../../features/app.ts";
import type { FileRef, Output } from "../../store/entries.ts";
import { print, remark } from "../print.ts";
import { MarkdownStream } from "./markdown-stream.ts";

export class Screen {
  readonly #markdown = process.stdout.isTTY ? new MarkdownStream(process.stdout) : undefined;
  /** The text of the model call in progress that is on the screen. */
  #streamed = "";
  /** Output waits for the text above it to be complete. */
  #held: Output[] = [];

  constructor(private readonly app: Pick<App, "store" | "config">) {}

  aside(text: string): void {
    if (!this.#markdown) return remark(text);
    print(Bun.enableANSIColors ? `\x1b[2m${printable(text)}\x1b[0m` : printable(text));
  }

  event(event: SessionEvent): void {
    if (event.type === "delta") {
      this.#streamed += event.text;
      this.#markdown?.write(event.text);
    } else if (event.type === "reset" && this.#streamed) {
      this.#streamed = "";
      this.#markdown?.discard();
      if (this.#markdown) this.aside("· that reply broke off; starting again");
    } else if (event.type === "tool_call") {
      this.settle();
      this.aside(excerpt(`· ${event.name} ${event.arguments}`, (process.stdout.columns || 120) - 2));
    } else if (event.type === "tool_result" && event.failed) this.aside(`· ${event.name} failed`);
    else if (event.type === "progress" && !this.#streamed) this.aside(`· ${excerpt(event.text, 200)}`);
    else if (event.type === "card" && event.state !== "open") this.aside(`· ${VERDICTS[event.state]} #${event.id}.`);
    else if (event.type === "output") this.output(event.output);
  }

  /** Completes the streamed text and shows what was waiting for it. */
  settle(): void {
    this.#markdown?.finish();
    this.#streamed = "";
    for (const output of this.#held.splice(0)) this.output(output);
  }

  outcome({ reply, run }: Outcome): void {
    const wasStreamed = this.#markdown && this.#streamed === reply;
    if (!wasStreamed && reply) {
      this.#markdown?.discard();
      this.#reply(reply);
    }
    this.settle();
    if (run.status === "stopped") this.aside("· stopped");
  }

  #reply(text: string): void {
    if (!this.#markdown) return print(printable(text));
    this.#markdown.write(text);
    this.#markdown.finish();
  }

  output(output: Output): void {
    if (this.#streamed) this.#held.push(output);
    else if (output.kind === "reply") this.#reply(output.text);
    else if (output.kind === "notice") remark(output.text);
    else if (output.kind === "file")
      remark(`Saved ${this.#save(output.file)}${output.caption ? ` (${output.caption})` : ""}`);
    else
      remark(
        `Approval #${output.id} for ${output.tool}:\n${output.summary.replace(/^/gm, "  │ ")}\nTo approve it, send: confirm #${output.id} ${output.code}`,
      );
  }

  #save({ id, name }: FileRef): string {
    const folder = join(this.app.config.home, "files");
    const path = join(folder, `${shortId(id)}-${name.replace(/[^\p{L}\p{N}._-]/gu, "_").slice(-60)}`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(path, this.app.store.blobs.read(id)?.bytes ?? "");
    return path;
  }
}
