// What the program prints: a JSON object a line. Kinds that Athena has no use for are skipped.

import * as v from "valibot";
import { lineSplitter } from "../../base/lines.ts";
import { isRecord, tryJson } from "../../base/parse.ts";
import { MIB, type Sink } from "../../sandbox/sandbox.ts";

/** Only a tool's result is ever longer. */
const MAX_LINE_LENGTH = 4 * MIB;

const Block = v.object({ text: v.optional(v.string()), name: v.optional(v.string()), input: v.optional(v.unknown()) });

const Result = v.object({
  type: v.literal("result"),
  subtype: v.string(),
  is_error: v.boolean(),
  result: v.nullish(v.string(), ""),
  errors: v.nullish(v.array(v.string()), []),
  structured_output: v.optional(v.unknown()),
  num_turns: v.nullish(v.number(), 0),
  /** Of the whole conversation, earlier launches included. */
  total_cost_usd: v.nullish(v.pipe(v.number(), v.finite()), 0),
  api_error_status: v.nullish(v.number()),
  permission_denials: v.nullish(v.array(v.object({ tool_name: v.string() })), []),
});
export type Result = v.InferOutput<typeof Result>;

const ProgramEvent = v.variant("type", [
  Result,
  v.object({ type: v.literal("assistant"), message: v.object({ content: v.array(Block) }) }),
  v.object({ type: v.literal("stream_event"), event: v.looseObject({ type: v.string() }) }),
  v.object({ type: v.literal("system"), subtype: v.string(), error_status: v.nullish(v.number()) }),
]);
export type ProgramEvent = v.InferOutput<typeof ProgramEvent>;

export function eventReader(onEvent: (event: ProgramEvent) => void): Sink {
  const split = lineSplitter(MAX_LINE_LENGTH);
  return (chunk) => {
    for (const line of split(chunk)) {
      const parsed = v.safeParse(ProgramEvent, tryJson(line));
      if (parsed.success) onEvent(parsed.output);
    }
  };
}

/** What the program is doing, if the event says. */
export function activity(event: ProgramEvent): string | undefined {
  if (event.type === "system" && event.subtype === "api_retry")
    return `The API ${event.error_status ? `answered ${event.error_status}` : "did not answer"}; trying again`;
  if (event.type !== "assistant") return undefined;
  const { text, name, input } = event.message.content.at(-1) ?? {};
  if (!name || !isRecord(input)) return text;
  const subject = [input.command, input.file_path, input.pattern, input.url, input.description].find(Boolean);
  return typeof subject === "string" ? `${name}: ${subject}` : name;
}
