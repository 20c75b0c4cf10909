// What a model answered when a case was played, and the clock and ids under which it did.
import * as v from "valibot";
import { invalid, messageOf } from "../base/errors.ts";
import { tryJson } from "../base/parse.ts";
import { estimateTokens, excerpt } from "../base/text.ts";
import { NO_USAGE } from "../base/usage.ts";
import type { Provider, Reply } from "../model/provider.ts";
import { requestTokens } from "../model/size.ts";
import { Call, type Case, Instant, Zone } from "./cases.ts";
import { parseJsonAs, readText } from "./json-file.ts";

const Response = v.strictObject({
  text: v.optional(v.string()),
  calls: v.optional(v.array(v.strictObject({ ...Call.entries, broken: v.optional(v.picklist(["cut", "malformed"])) }))),
  finish_reason: v.optional(v.string()),
  /** A scripted response has none, and its usage is estimated from the request at each replay. */
  usage: v.optional(v.strictObject({ input_tokens: v.number(), output_tokens: v.number() })),
});
export type Response = v.InferOutput<typeof Response>;

const Interaction = v.strictObject({
  /** Asked by a task, which runs beside the chat. */
  task: v.optional(v.literal(true)),
  /** What was new to the model: `user: TEXT` and `tool NAME: RESULT`. */
  input: v.optional(v.array(v.string()), []),
  response: Response,
});
export type Interaction = v.InferOutput<typeof Interaction>;

const Cassette = v.strictObject({
  eval_case_id: v.string(),
  source: v.picklist(["scripted", "recorded", "captured"]),
  /** Who answered; for a script, `scripted`. */
  model: v.string(),
  timezone: Zone,
  /** The time of each turn. The clock stands still during one. */
  times: v.pipe(v.array(Instant), v.minLength(1)),
  id_seed: v.string(),
  interactions: v.array(Interaction),
});
export type Cassette = v.InferOutput<typeof Cassette>;

const RustCassette = v.object({
  interactions: v.pipe(v.array(v.object({ response: v.object({ choice: v.array(v.unknown()) }) })), v.minLength(1)),
});

export async function readCassette({ cassette: path, eval_case_id: id }: Case): Promise<Cassette> {
  try {
    const text = await readText(path);
    if (v.is(RustCassette, tryJson(text))) throw invalid(`${path} is the Rust Athena's, and must be recorded again`);
    const cassette = parseJsonAs(Cassette, text, path);
    if (cassette.eval_case_id !== id) throw invalid(`${path} belongs to the case ${cassette.eval_case_id}`);
    return cassette;
  } catch (error) {
    throw invalid(`${messageOf(error)}; \`athena eval record --case ${id}\` writes one`);
  }
}

export type Question = Omit<Interaction, "response">;

/** Answers a model call, from a cassette or from the real model. */
export type Respond = (question: Question, ...request: Parameters<Provider["call"]>) => Promise<Reply>;

export function responseOf({ text, calls, finishReason }: Pick<Reply, "text" | "calls"> & Partial<Reply>): Response {
  const written = calls.map(({ name, arguments: args, broken }) => ({ name, arguments: JSON.parse(args), broken }));
  return {
    text: text || undefined,
    calls: calls.length > 0 ? written : undefined,
    finish_reason: finishReason === "stop" || finishReason === "tool_calls" ? undefined : finishReason,
  };
}

function replyOf(response: Response, inputTokens: number): Reply {
  const { text = "", calls = [] } = response;
  const estimate = { input_tokens: inputTokens, output_tokens: estimateTokens(text + JSON.stringify(calls)) };
  return {
    text,
    calls: calls.map((call, at) => ({
      ...call,
      id: `call_${inputTokens}_${at}`,
      arguments: JSON.stringify(call.arguments),
    })),
    reasoning: undefined,
    finishReason: response.finish_reason ?? (calls.length > 0 ? "tool_calls" : "stop"),
    usage: { ...NO_USAGE, ...(response.usage ?? estimate), cost_usd: 0 },
    raw: {},
  };
}

/** Shows both inputs from just before their first difference, since tool results are long and begin alike. */
function contrast(now: readonly string[], then: readonly string[]): string {
  const [a, b] = [now.join("\n"), then.join("\n")];
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const from = Math.max(0, same - 40);
  const show = (text: string): string => `"${from > 0 ? "…" : ""}${excerpt(text.slice(from), 160)}"`;
  return `the model was sent ${show(a)}, and the cassette has ${show(b)}`;
}

interface Player {
  respond: Respond;
  /** Once the case has played: how it differed from the cassette, if it did. */
  drift(): string | undefined;
}

/** Serves a cassette's responses. With `anyInput` it gives them in order, whatever it is asked. */
export function playerOf(interactions: readonly Interaction[], anyInput: boolean): Player {
  const unused = [...interactions];
  let mismatch: string | undefined;
  return {
    async respond({ task, input }, messages, tools, { system }) {
      const rest = unused.filter((interaction) => interaction.task === task);
      // The chat's calls must come in the recorded order. Tasks run side by side, so theirs may come in any.
      const found = (task ? rest : rest.slice(0, 1)).find((each) => anyInput || Bun.deepEquals(each.input, input));
      if (!found) {
        mismatch ??= rest[0]
          ? contrast(input, rest[0].input)
          : "the agent made a model call beyond the cassette's last";
        throw new Error(mismatch);
      }
      unused.splice(unused.indexOf(found), 1);
      return replyOf(found.response, requestTokens({ system, tools, messages }));
    },
    drift() {
      const why = mismatch ?? (unused.length > 0 && `${unused.length} of its model calls were not made`);
      return why ? `trajectory drift: ${why}; record it again` : undefined;
    },
  };
}
