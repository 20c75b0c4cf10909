import { AthenaError, invalid } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { print, remark } from "../print.ts";
import { confirm } from "../terminal/question.ts";
import type { Settings, SettingsFile } from "./settings-file.ts";

/** One thing to set up. */
export interface Topic {
  name: string;
  /** The settings that belong to it. */
  names: readonly string[];
  isSet(config: Config): boolean;
  /** An optional topic may give nothing. */
  ask(config: Config): Promise<Settings>;
  /** The error for a topic that is required, if it is not set and there is nobody to ask. */
  ifMissing?: string;
  /** The settings that follow from those given. */
  complete?(config: Config, manner: Manner): Promise<Settings>;
  describe(config: Config): string;
  /** Tries it for real, and may describe it better. Throws `unavailable` if the other side could not be reached. */
  check?(config: Config): Promise<string | undefined>;
  /** Runs once the settings are saved. */
  finish?(config: Config): Promise<void>;
}

export interface Manner {
  given: Settings;
  asks: boolean;
  checks: boolean;
}

async function verify(topic: Topic, config: Config, { asks, checks }: Manner): Promise<string> {
  try {
    if (!topic.check) return topic.describe(config);
    if (checks) return (await topic.check(config)) ?? topic.describe(config);
  } catch (error) {
    if (!(error instanceof AthenaError && error.code === "unavailable")) throw error;
    if (!asks) throw invalid(`${error.message}; --no-check saves it all the same`);
    remark(error.message);
    if (!(await confirm("Keep it all the same?"))) throw invalid("It was not kept.");
  }
  return `${topic.describe(config)}, not checked`;
}

/** An answer that fails is asked for again. Anything else that fails ends the set-up. */
export async function settle(topic: Topic, file: SettingsFile, manner: Manner): Promise<void> {
  const known = Object.fromEntries(Object.entries(manner.given).filter(([name]) => topic.names.includes(name)));
  const before = file.preview(known);
  const isAsked = manner.asks && !topic.isSet(before);
  if (topic.ifMissing && !isAsked && !topic.isSet(before)) throw invalid(topic.ifMissing);
  for (;;) {
    const answer = isAsked ? await topic.ask(before) : {};
    try {
      const config = file.preview({ ...known, ...answer });
      if (!topic.isSet(config)) return;
      const settings = { ...known, ...answer, ...(await topic.complete?.(config, manner)) };
      print(`✓ ${topic.name}: ${await verify(topic, file.preview(settings), manner)}`);
      return file.accept(settings);
    } catch (error) {
      if (!(error instanceof AthenaError)) throw error;
      if (!isAsked) throw invalid(`${topic.name}: ${error.message}. Nothing was saved`);
      remark(`✗ ${error.message}`);
    }
  }
}
