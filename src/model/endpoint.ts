import { invalid } from "../base/errors.ts";
import type { Config } from "../config.ts";
import { type Api, VENDORS, type Vendor, vendorAt } from "./vendors.ts";

export interface Endpoint {
  name: string;
  vendor: Vendor | undefined;
  isOpenRouter: boolean;
  api: Api;
  baseUrl: string;
  key: string | undefined;
}

export function hasModel(config: Config): boolean {
  return config.ATHENA_MODEL_URL !== undefined || config.OPENROUTER_API_KEY !== undefined;
}

export function requireModel(config: Config): void {
  if (hasModel(config)) return;
  throw invalid(
    `no model is set up: run \`athena init\`, or set OPENROUTER_API_KEY, or ATHENA_MODEL_URL and AGENT_MODEL for another OpenAI-compatible server, in the environment or in ${config.envFile ?? `${config.home}/.env`}`,
  );
}

/** Another server never gets OpenRouter's key. */
export function endpointOf(config: Config): Endpoint {
  const other = config.ATHENA_MODEL_URL;
  const vendor: Vendor | undefined = other === undefined ? VENDORS.openrouter : vendorAt(other);
  const isOpenRouter = vendor === VENDORS.openrouter;
  return {
    name: isOpenRouter || other === undefined ? "openrouter" : new URL(other).host,
    vendor,
    isOpenRouter,
    api: config.ATHENA_MODEL_API ?? vendor?.api ?? "chat",
    // A known provider's address that stops short, as one without /v1 does, can mean only one thing.
    baseUrl: other && vendor?.url.startsWith(other) ? vendor.url : (other ?? config.OPENROUTER_BASE_URL),
    key: other === undefined ? config.OPENROUTER_API_KEY : config.ATHENA_MODEL_KEY,
  };
}
