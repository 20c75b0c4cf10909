// From the Rust Athena's stored messages to entries that every provider accepts, whatever was stored.
import * as v from "valibot";
import { isRecord, tryJson } from "../../base/parse.ts";
import { stamp } from "../../base/time.ts";
import { newCallId, UNKNOWN_OUTCOME } from "../../engine/run/lifecycle.ts";
import type { Entry, ToolCall } from "../../store/entries.ts";
import type { Tally } from "./job.ts";

const Text = v.object({ type: v.literal("text"), text: v.string() });
const Call = v.object({
  type: v.literal("toolcall"),
  id: v.string(),
  function: v.object({ name: v.string(), arguments: v.optional(v.unknown()) }),
});
const Result = v.object({ type: v.literal("toolresult"), call: v.string(), content: v.array(v.unknown()) });
const Json = v.object({ type: v.literal("json"), value: v.unknown() });
const Reasoning = v.object({ type: v.literal("reasoning") });
const Stored = v.object({ role: v.picklist(["user", "assistant"]), content: v.array(v.unknown()) });

/** Every other tool may have returned someone else's text. */
const OWN_TOOLS = /^(add|now|read_skill|exercise_progress|(timezone|calorie|workout|reminder)_\w+)$/;

function itemText(item: unknown): string {
  return v.is(Text, item) ? item.text : JSON.stringify(v.is(Json, item) ? item.value : item);
}

/** Converts one session's messages, in order. */
export class Converter {
  /** Calls that wait for a result, with their ids in the source. */
  #open: Array<{ sourceId: string; call: ToolCall }> = [];

  constructor(
    private readonly zone: string,
    private readonly leftOut: Tally,
  ) {}

  /** True between a call and its result, where no summary may cut. */
  get isMidCall(): boolean {
    return this.#open.length > 0;
  }

  convert(json: string, at: number): Entry[] {
    const stored = tryJson(json);
    if (!v.is(Stored, stored)) {
      this.leftOut.add("messages that cannot be read");
      return [];
    }
    const [texts, calls, entries]: [string[], v.InferOutput<typeof Call>[], Entry[]] = [[], [], []];
    for (const part of stored.content) {
      if (v.is(Text, part)) texts.push(part.text);
      else if (stored.role === "assistant" && v.is(Call, part)) calls.push(part);
      else if (v.is(Result, part)) entries.push(...this.#answer(part));
      else if (v.is(Reasoning, part)) this.leftOut.add("blocks of a model's reasoning");
      else this.leftOut.add("parts of messages of an unknown kind");
    }
    const content = texts.join("\n\n");
    if (content.trim() === "" && calls.length === 0) return entries;
    entries.push(...this.closeCalls());
    if (stored.role === "user") return [...entries, { role: "user", content, stamp: stamp(at, this.zone) }];
    this.#open = calls.map(({ id, function: called }) => ({
      sourceId: id,
      // Some providers use an id again, and others refuse a request that does.
      call: {
        id: newCallId(crypto.randomUUID()),
        name: called.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed",
        arguments: JSON.stringify(isRecord(called.arguments) ? called.arguments : {}),
      },
    }));
    return [
      ...entries,
      { role: "assistant", content, calls: this.isMidCall ? this.#open.map(({ call }) => call) : undefined },
    ];
  }

  #answer(result: v.InferOutput<typeof Result>): Entry[] {
    const waiting = this.#open.find(({ sourceId }) => sourceId === result.call);
    if (!waiting) {
      this.leftOut.add("tool results that answer no call");
      return [];
    }
    this.#open = this.#open.filter((other) => other !== waiting);
    const { id, name } = waiting.call;
    const untrusted = OWN_TOOLS.test(name) ? undefined : name;
    return [{ role: "tool", callId: id, name, content: result.content.map(itemText).join("\n"), untrusted }];
  }

  /** Results for the calls that never got one. */
  closeCalls(): Entry[] {
    return this.#open.splice(0).map(({ call }) => ({
      role: "tool",
      callId: call.id,
      name: call.name,
      content: UNKNOWN_OUTCOME,
      status: "unknown",
    }));
  }
}
