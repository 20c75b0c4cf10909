// Where a sample runs: against its cassette, against the real model in this process, or on a server.
import { AthenaError, messageOf } from "../base/errors.ts";
import { ModelClient } from "../model/client.ts";
import { requireModel } from "../model/endpoint.ts";
import { ModelError, type ModelFault } from "../model/errors.ts";
import type { Provider } from "../model/provider.ts";
import { createLog } from "../telemetry/log.ts";
import type { ApiClient } from "./api-client.ts";
import type { Case } from "./cases.ts";
import { type Cassette, Player, type Respond, readCassette } from "./cassette.ts";
import type { Observation } from "./graders.ts";
import type { Studio } from "./stage.ts";
import { playCase, type Take } from "./take.ts";

const OPERATORS_FAULTS: readonly ModelFault[] = ["key", "credit", "address", "unknown_model", "unsupported"];

export interface Target {
  name: string;
  /** Why it cannot play this case, if so. */
  skips?(evalCase: Case): string | undefined;
  sample(evalCase: Case): Promise<Observation>;
}

/** A take, with the cassette that replays it. */
export interface Recording extends Take {
  cassette: Cassette;
}

export function realProvider({ config }: Studio): Provider {
  requireModel(config);
  return new ModelClient(config, createLog());
}

/** With `anyInput`, the new cassette has the old one's responses and today's inputs. */
export async function playCassette(
  studio: Studio,
  evalCase: Case,
  cassette: Cassette,
  anyInput = false,
): Promise<Recording> {
  const player = new Player(cassette.interactions, anyInput);
  const take = await playCase(studio, evalCase, { ...cassette, respond: player.respond });
  const seen = { ...take.seen, model: cassette.model, error: player.drift ?? take.seen.error };
  const interactions = take.interactions.map((each) => ({ ...each, response: { ...each.response, usage: undefined } }));
  return { ...take, seen, cassette: { ...cassette, interactions } };
}

export function replayTarget(studio: Studio): Target {
  return {
    name: "replay",
    async sample(evalCase) {
      try {
        return (await playCassette(studio, evalCase, await readCassette(evalCase))).seen;
      } catch (error) {
        return { reply: "", calls: [], modelCalls: 0, tokens: 0, error: messageOf(error) };
      }
    },
  };
}

/** A spent budget, or a fault that the operator must mend, says nothing about the agent, and so ends the run. */
export function recorder(studio: Studio): (evalCase: Case) => Promise<Recording> {
  const { config, purse } = studio;
  const provider = realProvider(studio);
  let fatal: ModelError | undefined;
  const respond: Respond = (_question, ...request) =>
    provider.call(...request).catch((error: unknown) => {
      if (error instanceof ModelError && OPERATORS_FAULTS.includes(error.fault)) fatal = error;
      throw error;
    });
  return async (evalCase) => {
    if (purse.refusal) throw new AthenaError("limit", purse.refusal);
    const conditions = {
      timezone: evalCase.given?.timezone ?? config.timezone,
      times: [evalCase.given?.now ?? new Date().toISOString()],
      id_seed: crypto.randomUUID(),
    };
    const take = await playCase(studio, evalCase, {
      ...conditions,
      respond,
      variables: {
        AGENT_MODEL: config.AGENT_MODEL,
        ATHENA_REASONING: config.ATHENA_REASONING,
        ATHENA_DAILY_USD: purse.leftUsd.toFixed(9),
      },
    });
    purse.spentUsd += take.spentUsd;
    if (fatal) throw fatal;
    const { eval_case_id } = evalCase;
    const { seen, interactions } = take;
    return {
      ...take,
      cassette: { eval_case_id, source: "recorded", model: seen.model ?? "", ...conditions, interactions },
    };
  };
}

/** Only a script may be given new inputs: a model might have answered them differently. */
export function rescripter(studio: Studio): (evalCase: Case) => Promise<Recording | undefined> {
  return async (evalCase) => {
    const cassette = await readCassette(evalCase);
    if (cassette.source !== "scripted") return undefined;
    const take = await playCassette(studio, evalCase, cassette, true);
    // A script says its lines whatever happens, and so would pass over a tool that is gone or has changed.
    const meant = new Set(evalCase.given?.results.map(({ result }) => result));
    const broken = take.results.find(({ status, content }) => status === "failed" && !meant.has(content));
    return broken
      ? { ...take, seen: { ...take.seen, error: `the script's ${broken.name} failed: ${broken.content}` } }
      : take;
  };
}

export function liveTarget(studio: Studio): Target {
  const record = recorder(studio);
  return { name: "live", sample: async (evalCase) => (await record(evalCase)).seen };
}

export function urlTarget(api: ApiClient): Target {
  return {
    name: api.url,
    skips: ({ given }) => given && "a server cannot be set up as `given` says; use --target live",
    async sample({ eval_case_id, turns }) {
      // A server that will not even open a session says nothing about the agent, so that ends the run.
      const sessionId = await api.createSession(`eval-${eval_case_id}`);
      const seen: Observation = { reply: "", calls: [], modelCalls: 0, tokens: 0, sessionId };
      const failed = (error: unknown): void => void (seen.error ??= messageOf(error));
      try {
        for (const text of turns) {
          const { reply, run, traceId } = await api.say(sessionId, text);
          Object.assign(seen, { reply, traceId, runId: run.run_id, model: run.model });
          seen.modelCalls += run.model_calls;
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
