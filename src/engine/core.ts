import type { Clock } from "../base/clock.ts";
import type { Config } from "../config.ts";
import type { Provider } from "../model/provider.ts";
import type { Address } from "../store/inbox.ts";
import type { Store } from "../store/index.ts";
import type { User } from "../store/users.ts";
import type { Log } from "../telemetry/log.ts";
import type { Tracer } from "../telemetry/tracer.ts";
import type { Budget } from "./budget.ts";
import type { Contexts } from "./context/contexts.ts";
import type { Events } from "./delivery/events.ts";
import type { Hooks } from "./hooks.ts";
import type { Peers } from "./peers.ts";
import type { Places } from "./shares.ts";
import type { Toolbox } from "./tools/toolbox.ts";

export interface Agent {
  name: string;
  preamble: string;
  defaultModel: string;
}

/** What a run is driven with. Only the engine's own files see it. */
export interface Core {
  agent: Agent;
  config: Config;
  clock: Clock;
  store: Store;
  provider: Provider;
  peers: Peers;
  log: Log;
  tracer: Tracer | undefined;
  budget: Budget;
  /** For the calls in flight. */
  places: { model: Places; tool: Places };
  contexts: Contexts;
  events: Events;
  toolbox: Toolbox;
  hooks: readonly Hooks[];
  /** Where a user's unprompted output is pushed, if anywhere. */
  homeAddress(user: User): Address | undefined;
}
