// One small real call, which shows what no listing can: that the model answers, uses a tool, and at what price.
import { MINUTE } from "../base/clock.ts";
import { dollars } from "../base/text.ts";
import { NO_USAGE, type Usage } from "../base/usage.ts";
import type { App } from "../features/app.ts";
import type { Finding } from "../features/feature.ts";
import { isTagged, modelNamed } from "../model/catalogue.ts";
import { endpointOf } from "../model/endpoint.ts";
import { ModelError } from "../model/errors.ts";
import { Prices } from "../model/prices.ts";
import type { Reply, ToolSpec } from "../model/provider.ts";
import { OWNER } from "../store/users.ts";

/** Long enough for a local server to load its model. */
const TIMEOUT_MS = 3 * MINUTE;
const ANSWER_TOKENS = 100;
const SMALLEST_USEFUL_WINDOW = 8000;
const SET_PRICE = "set ATHENA_MODEL_PRICE=IN,OUT to its dollars per million tokens, or to 0,0 if it is free";

const TOOL: ToolSpec = {
  name: "get_weather",
  description: "Gives the current weather in a city.",
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
};

/** A warning is about something that works, but not as it should. */
export type Diagnosis = Finding | { name: string; status: "warning"; detail: string; fix: string };

export type Prover = Pick<App, "config" | "provider" | "budget" | "models" | "store">;

/** Charged to the owner, also if it fails halfway. */
async function call({ config, provider, budget, store }: Prover, model: string): Promise<Reply> {
  const charge = ({ input_tokens, output_tokens, cost_usd: costUsd, estimate }: Usage): Promise<void> => {
    const tokens = input_tokens + output_tokens;
    return store.db.commit((tx) =>
      budget.charge(tx, OWNER, { kind: "check", model, tokens, costUsd, estimatedUsd: estimate?.usd }),
    );
  };
  try {
    const reply = await provider.call([{ role: "user", text: "What is the weather in Oslo right now?" }], [TOOL], {
      model,
      system: "Use the tools that you have to answer.",
      sessionId: "check",
      user: store.settings.pseudonym(OWNER.id),
      answerTokens: ANSWER_TOKENS,
      effort: config.ATHENA_REASONING,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await charge(reply.usage);
    return reply;
  } catch (error) {
    if (error instanceof ModelError && error.usage) await charge(error.usage);
    throw error;
  }
}

function toolUse({ calls }: Reply): Diagnosis {
  const name = "Tool use";
  if (calls.some((made) => made.name === TOOL.name))
    return { name, status: "ok", detail: "the model answered a test question with the right tool" };
  const detail = "the model answered, but left the tool unused, so it may only pretend to save or schedule things";
  const fix = "pick a model that is trained to call tools; llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice";
  return { name, status: "warning", detail, fix };
}

async function price({ config }: Prover, model: string, { cost_usd, estimate }: Usage): Promise<Diagnosis> {
  const name = "Price";
  if (!estimate)
    return { name, status: "ok", detail: `as the provider reports it; the test cost ${dollars(cost_usd ?? 0)}` };
  if (estimate.from === "own_machine")
    return { name, status: "ok", detail: "free, since the server is on a private address and needs no key" };
  const prices = new Prices(endpointOf(config), config.ATHENA_MODEL_PRICE);
  // A whole million would be priced as a long prompt, which costs more.
  const [input, output] = await Promise.all(
    ["input_tokens", "output_tokens"].map(async (kind) => {
      const thousand = await prices.priced(model, { ...NO_USAGE, [kind]: 1000 });
      return dollars((thousand.estimate?.usd ?? 0) * 1000);
    }),
  );
  const rates = `${input} for a million tokens in and ${output} out`;
  if (estimate.from === "guess")
    return { name, status: "warning", detail: `unknown, so the budget counts a guess of ${rates}`, fix: SET_PRICE };
  const source = estimate.from === "setting" ? "ATHENA_MODEL_PRICE" : "the built-in price table";
  return { name, status: "ok", detail: `estimated at ${rates}, from ${source}` };
}

/** Asked after the call, since Ollama tells only the window of a model that it has loaded. */
async function smallWindow({ config, provider }: Prover, model: string): Promise<Diagnosis[]> {
  const models = endpointOf(config).vendor ? [] : await provider.models().catch(() => []);
  const window = modelNamed(models, model)?.window;
  const needed = config.ATHENA_CONTEXT_TOKENS ?? SMALLEST_USEFUL_WINDOW;
  if (window === undefined || window >= needed) return [];
  const lack = config.ATHENA_CONTEXT_TOKENS ? `ATHENA_CONTEXT_TOKENS is ${needed}` : `Athena needs ${needed}`;
  const [server, fix] = isTagged(models)
    ? ["Ollama, which silently drops what does not fit,", "start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more"]
    : ["the server", "give the server a larger context, such as -c 32768 for llama.cpp"];
  return [{ name: "Window", status: "failed", detail: `${server} gives ${model} ${window} tokens, and ${lack}`, fix }];
}

/** Throws a `ModelError` if the call fails. */
export async function proveModel(app: Prover, model: string): Promise<Diagnosis[]> {
  if (app.budget.refusal(OWNER)) {
    const detail = "not tried, since the daily budget is used up";
    return [{ name: "Tool use", status: "warning", detail, fix: "try again later, or raise it with /budget" }];
  }
  const reply = await call(app, model);
  return [toolUse(reply), await price(app, model, reply.usage), ...(await smallWindow(app, model))];
}
