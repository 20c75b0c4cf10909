import { invalid } from "../base/errors.ts";
import type { Config } from "../config.ts";

export interface Endpoint {
  name: string;
  isOpenRouter: boolean;
  baseUrl: string;
  key: string | undefined;
}

export function hasModel(config: Config): boolean {
  return config.ATHENA_MODEL_URL !== undefined || config.OPENROUTER_API_KEY !== undefined;
}

export function requireModel(config: Config): void {
  if (hasModel(config)) return;
  throw invalid(
    `no model is set up: set OPENROUTER_API_KEY, or ATHENA_MODEL_URL and AGENT_MODEL for another OpenAI-compatible server, in the environment or in ${config.envFile ?? `${config.home}/.env`}`,
  );
}

/** Another server never gets OpenRouter's key. */
export function endpointOf(config: Config): Endpoint {
  const other = config.ATHENA_MODEL_URL;
  return other === undefined
    ? { name: "openrouter", isOpenRouter: true, baseUrl: config.OPENROUTER_BASE_URL, key: config.OPENROUTER_API_KEY }
    : { name: new URL(other).host, isOpenRouter: false, baseUrl: other, key: config.ATHENA_MODEL_KEY };
}
