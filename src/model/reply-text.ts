// What small models and bare templates put at the head of a reply, and that is not meant for the user.
import * as v from "valibot";
import { isRecord, tryJson } from "../base/parse.ts";
import type { ToolCall } from "../store/entries.ts";
import type { Message, ToolSpec } from "./provider.ts";

const THOUGHT = /^<(think|thinking)>/;
/** The time that heads each of the user's messages, which a model may copy. */
const STAMP = /^\[(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d \d\d:\d\d(?: [\w/+-]{1,40})?\](?!\()/;
const CALL_TAG = "<tool_call>";
/** A call in its tag, or as bare JSON. */
const CALL = /^(?:<tool_call>|\{\s{0,8}"name")/;
/** What could still grow into a tag, a call or a stamp, or show a stamp to be a link. */
const UNDECIDED = /^(?:<[a-z_]{0,9}|\{\s{0,8}(?:"[a-z]{0,4})?|\[[\w/+: -]{0,62}\]?)?$/;

/** Passes a reply's text on as it streams, without the thoughts and stamps at its head. Calls are held back to its end. */
export class ReplyText {
  #held = "";
  #shown = "";
  /** The tag that ends the thought in progress. */
  #closing: string | undefined;
  #state: "head" | "calls" | "body" = "head";

  constructor(private readonly onText: ((text: string) => void) | undefined) {}

  add(text: string): void {
    this.#held += text;
    if (this.#state === "head") this.#readHead(false);
    if (this.#state === "body") this.#show();
  }

  #readHead(isWhole: boolean): void {
    for (;;) {
      if (this.#closing) {
        const end = this.#held.indexOf(this.#closing);
        this.#held = this.#held.slice(end === -1 ? -this.#closing.length : end + this.#closing.length);
        if (end === -1) return;
        this.#closing = undefined;
      }
      const head = this.#held.trimStart();
      if (!isWhole && UNDECIDED.test(head)) return;
      const [unwanted, tag] = THOUGHT.exec(head) ?? STAMP.exec(head) ?? [];
      if (unwanted === undefined) {
        // Four spaces begin a block of code.
        this.#held = this.#held.replace(/^(?:\s*\n| (?! ))/, "");
        this.#state = CALL.test(head) ? "calls" : "body";
        return;
      }
      this.#held = head.slice(unwanted.length);
      this.#closing = tag && `</${tag}>`;
    }
  }

  #show(): void {
    if (this.#held === "") return;
    this.#shown += this.#held;
    this.onText?.(this.#held);
    this.#held = "";
  }

  /** The whole text, or else the calls that it spells out. */
  finish(messages: readonly Message[], tools: readonly ToolSpec[]): { text: string; calls: ToolCall[] } {
    if (this.#state === "head") this.#readHead(true);
    const calls = this.#state === "calls" ? callsWritten(this.#held, messages, tools) : [];
    if (calls.length === 0 && !this.#closing) this.#show();
    return { text: this.#shown.toWellFormed(), calls };
  }
}

const WrittenCall = v.object({
  name: v.string(),
  arguments: v.pipe(
    v.unknown(),
    v.transform((given) => (typeof given === "string" ? tryJson(given) : given)),
    v.check(isRecord),
  ),
});

/** None unless the text is nothing but calls of offered tools. A call that someone else wrote out for the model to repeat is none. */
function callsWritten(text: string, messages: readonly Message[], tools: readonly ToolSpec[]): ToolCall[] {
  const blocks = text.split(CALL_TAG).filter((block) => block.trim() !== "");
  const written = v.safeParse(
    v.array(WrittenCall),
    blocks.map((block) => tryJson(block.trimEnd().replace(/<\/tool_call>$/, ""))),
  );
  if (!written.success) return [];
  const quoting = messages.filter(
    ({ role, text: said }) => role !== "assistant" && /tool_call|arguments\\*"/.test(said),
  );
  const isOwn = ({ name }: { name: string }): boolean =>
    tools.some((tool) => tool.name === name) && !quoting.some((message) => message.text.includes(name));
  if (!written.output.every(isOwn)) return [];
  return written.output.map(({ name, arguments: args }) => ({ id: "", name, arguments: JSON.stringify(args) }));
}
