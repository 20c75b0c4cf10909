import type { App } from "../../features/app.ts";
import type { Controls } from "../../features/feature.ts";
import type { SlashCommand } from "../../features/slash.ts";
import { Allowances } from "./allowances.ts";
import { modelCommand, thinkCommand } from "./model.ts";
import { sessionCommands } from "./sessions.ts";
import { spendingCommands } from "./spending.ts";
import { turnCommands } from "./turns.ts";

/** The commands that every channel has, besides `/help` and the features' own. */
export function sharedCommands(
  services: Omit<App, "features" | "commands" | "close">,
  features: readonly Controls[],
): SlashCommand[] {
  return [
    ...sessionCommands(services),
    ...turnCommands(services, new Allowances(services, features)),
    modelCommand(services),
    thinkCommand(services),
    ...spendingCommands(services),
  ];
}
