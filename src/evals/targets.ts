// Where a sample runs: against its cassette, against the real model in this process, or on a server.
import { AthenaError, invalid, messageOf } from "../base/errors.ts";
import { ModelClient } from "../model/client.ts";
import { requireModel } from "../model/endpoint.ts";
import { ModelError, type ModelFault } from "../model/errors.ts";
import type { Provider } from "../model/provider.ts";
import { createLog } from "../telemetry/log.ts";
import { ApiClient } from "./api-client.ts";
import type { Case } from "./cases.ts";
import { type Cassette, playerOf, type Respond, readCassette } from "./cassette.ts";
import { nothingSeen, type Observation } from "./graders.ts";
import { type Playthrough, playCase } from "./play.ts";
import type { Harness } from "./stage.ts";

/** Failures of a model call that come from the settings or the account. */
const OPERATORS_FAULTS: readonly ModelFault[] = ["key", "credit", "address", "unknown_model", "unsupported"];

export interface Target {
  name: string;
  /** Why it cannot play this case, if so. */
  skips?(evalCase: Case): string | undefined;
  sample(evalCase: Case): Promise<Observation>;
}

/** A playthrough, with the cassette that replays it. */
interface Recording extends Playthrough {
  cassette: Cassette;
}

export function realProvider({ config }: Harness): Provider {
  requireModel(config);
  return new ModelClient(config, createLog());
}

/** With `anyInput`, the new cassette has the old one's responses and today's inputs. */
export async function playCassette(
  harness: Harness,
  evalCase: Case,
  cassette: Cassette,
  anyInput = false,
): Promise<Recording> {
  const player = playerOf(cassette.interactions, anyInput);
  const played = await playCase(harness, evalCase, { ...cassette, respond: player.respond });
  const seen = { ...played.seen, model: cassette.model, error: player.drift() ?? played.seen.error };
  const interactions = played.interactions.map((each) => ({
    ...each,
    response: { ...each.response, usage: undefined },
  }));
  return { ...played, seen, cassette: { ...cassette, interactions } };
}

function replayTarget(harness: Harness): Target {
  const replay = async (evalCase: Case): Promise<Observation> =>
    (await playCassette(harness, evalCase, await readCassette(evalCase))).seen;
  const failure = (error: unknown): Observation => ({ ...nothingSeen(null), error: messageOf(error) });
  return { name: "replay", sample: (evalCase) => replay(evalCase).catch(failure) };
}

/** A spent budget, or a fault that the operator must mend, says nothing about the agent, and so ends the run. */
export function recorder(harness: Harness): (evalCase: Case) => Promise<Recording> {
  const { config, budget } = harness;
  const provider = realProvider(harness);
  let fatal: ModelError | undefined;
  const respond: Respond = (_question, ...request) =>
    provider.call(...request).catch((error: unknown) => {
      if (error instanceof ModelError && OPERATORS_FAULTS.includes(error.fault)) fatal = error;
      throw error;
    });
  return async (evalCase) => {
    if (budget.refusal) throw new AthenaError("limit", budget.refusal);
    const { eval_case_id, given } = evalCase;
    const conditions = {
      timezone: given?.timezone ?? config.timezone,
      times: [given?.now ?? new Date().toISOString()],
      id_seed: crypto.randomUUID(),
    };
    const { AGENT_MODEL, ATHENA_REASONING } = config;
    const variables = { AGENT_MODEL, ATHENA_REASONING, ATHENA_DAILY_USD: budget.leftUsd.toFixed(9) };
    const played = await playCase(harness, evalCase, { ...conditions, respond, variables });
    budget.spentUsd += played.spentUsd;
    if (fatal) throw fatal;
    const heading = { eval_case_id, source: "recorded", model: played.seen.model ?? "" } as const;
    return { ...played, cassette: { ...heading, ...conditions, interactions: played.interactions } };
  };
}

/** Gives a scripted cassette today's inputs. A recorded one is left alone, since the model might have answered them differently. */
export async function rescript(harness: Harness, evalCase: Case): Promise<Recording | undefined> {
  const cassette = await readCassette(evalCase);
  if (cassette.source !== "scripted") return undefined;
  const played = await playCassette(harness, evalCase, cassette, true);
  // A script goes on whatever happens, so without this it would pass over a tool that is gone or has changed.
  const meant = new Set(evalCase.given?.results.map(({ result }) => result));
  const broken = played.results.find(({ status, content }) => status === "failed" && !meant.has(content));
  if (broken) played.seen.error = `the script's ${broken.name} failed: ${broken.content}`;
  return played;
}

function urlTarget(api: ApiClient): Target {
  return {
    name: api.url,
    skips: ({ given }) => given && "a server cannot be set up as `given` says; use --target live",
    async sample({ eval_case_id, turns }) {
      // A server that will not even open a session says nothing about the agent, so that ends the run.
      const sessionId = await api.createSession(`eval-${eval_case_id}`);
      const seen = nothingSeen(sessionId);
      const failed = (error: unknown): void => void (seen.error ??= messageOf(error));
      try {
        for (const text of turns) {
          const { reply, run, trace_id } = await api.say(sessionId, text);
          Object.assign(seen, { reply, trace_id, run_id: run.run_id, model: run.model });
          seen.model_calls += run.model_calls;
          seen.tokens += run.input_tokens + run.output_tokens;
          if (run.status !== "ok") throw new Error(`the run ended as ${run.status}`);
        }
      } catch (error) {
        failed(error);
      }
      seen.calls = (await api.toolCalls(sessionId).catch(failed)) ?? [];
      return seen;
    },
  };
}

/** What `--target` names. `user` is whom a server is called as. */
export function targetNamed(name: string, harness: Harness, user = "eval"): Target {
  if (name === "replay") return replayTarget(harness);
  if (name.includes("://")) return urlTarget(new ApiClient(name, { user, token: harness.config.ATHENA_API_TOKEN }));
  if (name !== "live") throw invalid("--target is replay, live or a server's address, such as http://127.0.0.1:8080");
  const record = recorder(harness);
  return { name, sample: async (evalCase) => (await record(evalCase)).seen };
}
