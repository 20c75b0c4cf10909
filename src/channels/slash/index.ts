import type { App } from "../../features/app.ts";
import type { SlashCommand } from "../../features/slash.ts";
import { modelCommands } from "./model.ts";
import { sessionCommands } from "./sessions.ts";
import { spendingCommands } from "./spending.ts";
import { turnCommands } from "./turns.ts";

/** The commands that every channel has, besides `/help` and the features' own. */
export function sharedCommands(services: Omit<App, "features" | "commands" | "close">): SlashCommand[] {
  return [
    ...sessionCommands(services),
    ...turnCommands(services),
    ...modelCommands(services),
    ...spendingCommands(services),
  ];
}
