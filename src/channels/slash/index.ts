import type { SlashCommand } from "../../engine/feature.ts";
import type { Services } from "../../engine/services.ts";
import { modelCommands } from "./model.ts";
import { sessionCommands } from "./sessions.ts";
import { spendingCommands } from "./spending.ts";
import { turnCommands } from "./turns.ts";

/** The commands that every channel has, besides `/help` and the features' own. */
export function sharedCommands(services: Services): SlashCommand[] {
  return [
    ...sessionCommands(services),
    ...turnCommands(services),
    ...modelCommands(services),
    ...spendingCommands(services),
  ];
}
