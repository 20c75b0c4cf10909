// The topics that need nothing but this machine.
import { invalid } from "../../base/errors.ts";
import { stamp } from "../../base/time.ts";
import { confirm, question } from "../terminal/question.ts";
import type { Settings } from "./settings-file.ts";
import type { Topic } from "./topic.ts";

/** Nobody has confirmed the host's zone in an unattended set-up, so it is left for the agent to ask about. */
export const zoneTopic: Topic = {
  name: "Time zone",
  names: ["ATHENA_TIMEZONE"],
  isSet: (config) => config.ATHENA_TIMEZONE !== undefined,
  ask: async ({ timezone }) => ({
    ATHENA_TIMEZONE:
      (await question(`\nYour time zone, such as Europe/London [${timezone}]: `)).replaceAll(" ", "_") || timezone,
  }),
  describe: ({ timezone }) => `it is now ${stamp(Date.now(), timezone)}`,
};

export const claudeTopic: Topic = {
  name: "Claude Code",
  names: ["ATHENA_CLAUDE_PATH"],
  isSet: (config) => config.ATHENA_CLAUDE_PATH !== undefined,
  async ask({ variables }): Promise<Settings> {
    const found = Bun.which("claude", { PATH: variables.PATH ?? "" });
    if (!found || !(await confirm(`\nLet Athena hand coding jobs to Claude Code (${found})?`))) return {};
    return { ATHENA_CLAUDE_PATH: found };
  },
  describe: (config) => `${config.ATHENA_CLAUDE_PATH}`,
  async check({ ATHENA_CLAUDE_PATH: path = "" }) {
    if (!Bun.which(path)) throw invalid(`there is no program at ${path}`);
    return undefined;
  },
};
