import type { Clock } from "../base/clock.ts";
import type { Config } from "../config.ts";
import type { Provider } from "../model/provider.ts";
import type { Address } from "../store/inbox.ts";
import type { Store } from "../store/index.ts";
import type { User } from "../store/users.ts";
import type { Log } from "../telemetry/log.ts";
import type { Tracer } from "../telemetry/tracer.ts";
import type { Budget } from "./budget.ts";
import type { Contexts } from "./contexts.ts";
import type { Events } from "./events.ts";
import type { Peers } from "./peers.ts";
import type { Toolbox } from "./toolbox.ts";

export interface Agent {
  name: string;
  preamble: string;
  defaultModel: string;
}

/** What the engine is built from. */
export interface Foundations {
  agent: Agent;
  config: Config;
  clock: Clock;
  store: Store;
  provider: Provider;
  peers: Peers;
  log: Log;
  tracer: Tracer | undefined;
  /** Where a user's unprompted output is pushed, if anywhere. */
  homeAddress(user: User): Address | undefined;
}

/** What the engine's own files share. Features and channels see `Engine` instead. */
export interface Core extends Foundations {
  budget: Budget;
  contexts: Contexts;
  events: Events;
  toolbox: Toolbox;
}

const MODEL_SETTING = "model";

export function currentModel({ store, config, agent }: Foundations): string {
  return store.settings.get(MODEL_SETTING) ?? config.AGENT_MODEL ?? agent.defaultModel;
}

/** `undefined` goes back to the configured model. */
export function chooseModel({ store }: Foundations, model: string | undefined): void {
  store.settings.set(MODEL_SETTING, model);
}
