import type { App } from "../../features/app.ts";
import type { SlashCommand } from "../../features/slash.ts";
import { modelCommand, thinkCommand } from "./model.ts";
import { sessionCommands } from "./sessions.ts";
import { spendingCommands } from "./spending.ts";
import { turnCommands } from "./turns.ts";

/** The commands that every channel has, besides `/help` and the features' own. */
export function sharedCommands(services: Omit<App, "features" | "commands" | "close">): SlashCommand[] {
  return [
    ...sessionCommands(services),
    ...turnCommands(services),
    modelCommand(services),
    thinkCommand(services),
    ...spendingCommands(services),
  ];
}
