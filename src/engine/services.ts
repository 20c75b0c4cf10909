import type { Foundations } from "./core.ts";
import type { Engine } from "./engine.ts";
import type { Feature, SlashCommand } from "./feature.ts";

/** What there is to build a feature or a channel from. Each takes a `Pick` of it, which says what it needs. */
export interface Services extends Omit<Foundations, "homeAddress"> {
  engine: Engine;
}

/** A whole Athena, wired and not yet taking input. */
export interface App extends Services {
  features: readonly Feature[];
  /** Every slash command: the shared ones, then the features'. */
  commands: readonly SlashCommand[];
  close(): Promise<void>;
}
