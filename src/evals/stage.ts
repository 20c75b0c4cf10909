// The stage is a throwaway Athena for one sample: the production agent, a fresh database, and none of this machine's state.
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Clock } from "../base/clock.ts";
import { type Config, configFrom } from "../config.ts";
import type { App } from "../features/app.ts";
import type { Provider } from "../model/provider.ts";
import type { EvalBudget } from "./budget.ts";
import type { Given } from "./cases.ts";
import { withStandIns } from "./stand-ins.ts";

/** What the evals need from the command line. */
export interface Harness {
  /** The operator's own settings. */
  config: Config;
  budget: EvalBudget;
  wire(
    config: Config,
    role: "cli",
    substitutes: { clock: Clock; provider: Provider; compaction: boolean },
  ): Promise<App>;
}

export interface StageSetup {
  given?: Given;
  timezone: string;
  id_seed: string;
  /** Settings that differ for this sample. */
  variables?: Record<string, string | undefined>;
}

/** The stage's clock and model, which the caller sets as it plays a case. */
export interface Controls {
  now: number;
  answer: Provider["call"];
}

/** With these, every built-in tool is offered, whatever this machine has installed. Stand-ins answer, so none is ever used. */
const OFFER_EVERYTHING = {
  ATHENA_SANDBOX: "opensandbox",
  OPEN_SANDBOX_URL: "unused:",
  EXA_API_KEY: "unused",
  ATHENA_CLAUDE_PATH: "unused",
  ATHENA_CLAUDE_SHARE_KEY: true,
} satisfies Partial<Config>;

/** The same seed gives the same ids, in rising order. */
function seededIds(seed: string): () => string {
  const start = Bun.SHA256.hash(seed, "hex").replace(/^(.{8})(.{4})(.{3})(.{3}).*/, "$1-$2-7$3-8$4");
  let drawn = 0;
  return () => `${start}-${(drawn++).toString(16).padStart(12, "0")}`;
}

type Play<T> = (app: App, controls: Controls) => Promise<T>;

export async function onStage<T>({ config, wire }: Harness, setup: StageSetup, play: Play<T>): Promise<T> {
  const { given } = setup;
  const controls: Controls = { now: 0, answer: () => Promise.reject(new Error("no model is on stage")) };
  const clock = { now: () => controls.now, newId: seededIds(setup.id_seed) };
  const provider: Provider = {
    name: "eval",
    call: (...request) => controls.answer(...request),
    window: async () => Infinity,
    check: async () => {},
    models: async () => [],
  };
  using home = mkdtempDisposableSync(join(tmpdir(), "athena-eval-"));
  const skills = join(home.path, "given-skills");
  for (const [name, text] of Object.entries(given?.skills ?? {})) await Bun.write(join(skills, name, "SKILL.md"), text);
  const variables = {
    ATHENA_HOME: home.path,
    ATHENA_TIMEZONE: setup.timezone,
    ATHENA_LOG: "off",
    ATHENA_INSTRUCTIONS: config.ATHENA_INSTRUCTIONS,
    ATHENA_SKILLS_DIR: given?.skills ? skills : config.ATHENA_SKILLS_DIR,
    ...setup.variables,
  };
  const app = await wire({ ...configFrom(variables), ...OFFER_EVERYTHING }, "cli", {
    clock,
    provider,
    compaction: false,
  });
  try {
    // Nothing here needs to survive a power cut.
    app.store.db.sqlite.run("PRAGMA synchronous = OFF");
    app.toolbox.install(withStandIns(app.features, given));
    app.runner.open(() => true);
    return await play(app, controls);
  } finally {
    await app.close();
  }
}
