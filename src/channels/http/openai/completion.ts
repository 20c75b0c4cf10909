// A turn in the shapes of OpenAI's chat completions.
import { SECOND } from "../../../base/clock.ts";
import type { Outcome } from "../../../engine/intake/outcome.ts";
import type { App } from "../../../features/app.ts";
import { errorBody, errorResponse } from "../errors.ts";
import { EventStream } from "../sse.ts";
import { outcomeView } from "../views.ts";
import { AGENT_MODEL, type Completion, PLAIN_MODEL } from "./request.ts";
import { discardScratch } from "./scratch.ts";
import { GrowingText, postscript } from "./text.ts";
import { type CompletionCall, rememberIfTainted, type Started, startTurn } from "./turn.ts";

type Head = Pick<Completion, "id" | "created" | "model">;
export type Needs = Pick<App, "store" | "turns" | "events" | "deletion" | "peers" | "clock" | "log">;

/** A run is `ok` even when the model's output limit cut its reply off. */
function finishReason({ store }: Needs, { run }: Outcome): "stop" | "length" {
  return run.status === "ok" && !store.runs.wasCutOff(run.run_id) ? "stop" : "length";
}

function usage({ run }: Outcome): Completion["usage"] {
  return {
    prompt_tokens: run.input_tokens,
    completion_tokens: run.output_tokens,
    total_tokens: run.total_tokens,
    prompt_tokens_details: { cached_tokens: run.cached_input_tokens },
    completion_tokens_details: { reasoning_tokens: run.reasoning_tokens },
  };
}

async function whole(services: Needs, turn: Started, head: Head): Promise<Completion | Response> {
  try {
    const outcome = await services.turns.follow(turn);
    const { reply, ...athena } = outcomeView(outcome);
    const content = reply + postscript(outcome.outputs, turn.isScratch);
    rememberIfTainted(services, turn.sessionId, content);
    const message = { role: "assistant", content, refusal: null } as const;
    return {
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(services, outcome) }],
      usage: usage(outcome),
      athena,
    };
  } catch (error) {
    // OpenAI's clients repeat a failed request by themselves, which would repeat whatever the turn's tools did.
    const response = errorResponse(error, services.log);
    response.headers.set("x-should-retry", "false");
    return response;
  }
}

async function streamed(
  services: Needs,
  turn: Started,
  head: Head,
  { stream, withUsage }: { stream: EventStream; withUsage: boolean | undefined },
): Promise<void> {
  const { turns, log } = services;
  const data = (fields: object): void => stream.write(`data: ${JSON.stringify(fields)}\n\n`);
  const chunk = (fields: object): void => data({ ...head, object: "chat.completion.chunk", ...fields });
  const delta = (fields: object, finish_reason: string | null = null): void =>
    chunk({ choices: [{ index: 0, delta: fields, logprobs: null, finish_reason }] });
  const text = new GrowingText((content) => delta({ content }));
  try {
    delta({ role: "assistant", content: "" });
    // A repeated Idempotency-Key may join its run in mid-sentence.
    text.add(turns.draft(turn));
    const outcome = await turns.follow(turn, (event) => text.follow(event));
    text.finish(outcome.reply, postscript(outcome.outputs, turn.isScratch));
    rememberIfTainted(services, turn.sessionId, text.whole);
    delta({}, finishReason(services, outcome));
    if (withUsage) chunk({ choices: [], usage: usage(outcome) });
    stream.write("data: [DONE]\n\n");
  } catch (error) {
    data(errorBody(error, log));
  }
  stream.close();
}

/** A turn in a session outlives its caller. One without is stopped when the caller leaves, since nobody could read it. */
export async function complete(services: Needs, call: CompletionCall): Promise<Completion | Response> {
  const { clock } = services;
  const turn = await startTurn(services, call);
  const model = call.body.model === PLAIN_MODEL ? PLAIN_MODEL : AGENT_MODEL;
  const head = { id: `chatcmpl-${clock.newId()}`, created: Math.floor(clock.now() / SECOND), model };
  const discard = (): void => {
    if (turn.isScratch) discardScratch(services, turn.sessionId);
  };
  const { signal } = call.request;
  if (signal.aborted) discard();
  signal.addEventListener("abort", discard);
  if (!call.body.stream) return whole(services, turn, head).finally(discard);
  const stream = new EventStream();
  stream.onClose(discard);
  void streamed(services, turn, head, { stream, withUsage: call.body.stream_options?.include_usage });
  return stream.response;
}
