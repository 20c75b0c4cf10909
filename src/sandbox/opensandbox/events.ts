// execd's streams: one JSON object a line, in the old dialect or that of 1.2.

import * as v from "valibot";
import { AthenaError } from "../../base/errors.ts";
import { linesOf } from "../../base/lines.ts";
import { tryJson } from "../../base/parse.ts";

/** execd runs inside the sandbox, so nothing that it sends is trusted to be small. */
const MAX_LINE_CHARS = 16 * 1024 * 1024;

const Event = v.object({
  type: v.optional(v.string()),
  text: v.optional(v.string(), ""),
  results: v.nullish(v.object({ text: v.optional(v.string()) })),
  exit_code: v.nullish(v.number()),
  error: v.nullish(
    v.object({
      ename: v.optional(v.string(), ""),
      evalue: v.optional(v.string(), ""),
      traceback: v.nullish(v.array(v.string()), []),
      exit_code: v.nullish(v.number()),
    }),
  ),
  /** An old execd ends a failed run with a bare error body. */
  message: v.optional(v.string()),
});
export type Event = v.InferOutput<typeof Event>;

export async function* eventsOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<Event> {
  const tooLong = (): Error => new AthenaError("too_large", "a line of output was over 16 MB.");
  for await (const line of linesOf(body, MAX_LINE_CHARS, tooLong)) {
    const event = v.safeParse(Event, tryJson(line.replace(/^data:/, "")));
    if (event.success) yield event.output;
  }
}

/** A command's exit code, if this event ends it. */
export function exitCodeOf({ type, error, exit_code, message }: Event): number | undefined {
  if (type === "execution_complete") return exit_code ?? 0;
  if (error?.ename === "CommandExecError") return error.exit_code ?? (Number.parseInt(error.evalue, 10) || 1);
  const failure = type === undefined ? message : error?.evalue;
  if (failure !== undefined) throw new AthenaError("unavailable", `OpenSandbox could not run it: ${failure}`);
  return undefined;
}

/** An old execd sends each line without its ending, and a blank one as "\n". A newer one sends text as it is. */
export function lineMender(): (text: string) => string {
  let keepsEndings = false;
  return (text) => {
    keepsEndings ||= text.length > 1 && text.includes("\n");
    return keepsEndings || text === "\n" ? text : `${text}\n`;
  };
}
