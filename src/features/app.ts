import type { Engine, Foundations } from "../engine/index.ts";
import type { Feature } from "./feature.ts";
import type { SlashCommand } from "./slash.ts";

/** A whole Athena, wired and not yet taking input. A feature or a channel takes a `Pick` of it, which says what it needs. */
export interface App extends Foundations, Engine {
  features: readonly Feature[];
  /** Every slash command: the shared ones, then the features'. */
  commands: readonly SlashCommand[];
  close(): Promise<void>;
}
