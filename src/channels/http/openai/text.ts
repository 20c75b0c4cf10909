// The words of a completion. The protocol has one growing text, and no way to take any of it back.
import type { SessionEvent } from "../../../engine/delivery/events.ts";
import type { Output } from "../../../store/entries.ts";

const RESTART = "\n\n[The reply broke off and starts again.]";

/** What an OpenAI client would otherwise never show: approval cards and files. */
export function postscript(outputs: readonly Output[], isScratch: boolean): string {
  const remedy = "This request had no session; ask again with the header X-Athena-Session, or in the web app.";
  const lines = outputs.flatMap((output) => {
    if (output.kind === "file")
      return isScratch
        ? `${output.file.name} could not be kept. ${remedy}`
        : `${output.file.name} is at /files/${output.file.id}`;
    if (output.kind !== "approval") return [];
    return isScratch
      ? `This needs your approval, and was not done:\n${output.summary}\n${remedy}`
      : `This needs your approval:\n${output.summary}\nTo approve it, send: confirm #${output.id} ${output.code}`;
  });
  return lines.map((line) => `\n\n${line}`).join("");
}

/** Joins the texts of a turn's model calls into one, a blank line apart. */
export class GrowingText {
  whole = "";
  /** The part that the model call in progress wrote. */
  #step = "";

  constructor(private readonly send: (text: string) => void) {}

  #write(text: string): void {
    this.whole += text;
    if (text) this.send(text);
  }

  add(text: string): void {
    if (text && this.whole && !this.#step) this.#write("\n\n");
    this.#step += text;
    this.#write(text);
  }

  follow(event: SessionEvent): void {
    if (event.type === "delta") this.add(event.text);
    if (event.type === "reset" && this.#step) this.#write(RESTART);
    if (event.type === "reset" || event.type === "tool_call") this.#step = "";
  }

  /** A reply of the host's own, such as the report at a limit, was never streamed. */
  finish(reply: string, after: string): void {
    if (!reply.startsWith(this.#step)) this.#step = "";
    this.add(reply.slice(this.#step.length));
    this.#write(after);
  }
}
