// What a skill says that it needs, in OpenClaw's and Hermes's words, and which of that a sandbox lacks.
import * as v from "valibot";
import { isRecord } from "../../base/parse.ts";
import type { Config } from "../../config.ts";
import { systemProgram } from "../../sandbox/bubblewrap/paths.ts";

export interface Requirements {
  /** Each is a choice of programs, of which one will do. */
  programs: string[][];
  variables: string[];
  /** Empty if any will do. */
  systems: string[];
}

const MAX_NAMES = 20;
/** These names are shown on cards and to the model, so anything but a plain word is dropped. */
const Name = v.pipe(v.string(), v.regex(/^[\w.+-]{1,64}$/));
const Needed = v.object({ name: Name, optional: v.optional(v.literal(false)) });

function names(...lists: unknown[]): string[] {
  const all = lists.flat().flatMap((item) => (v.is(Name, item) ? [item] : v.is(Needed, item) ? [item.name] : []));
  return [...new Set(all)].slice(0, MAX_NAMES);
}

function fields(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** `field` gives a field of the front matter, parsed. */
export function requirementsOf(field: (name: string) => unknown): Requirements {
  const metadata = fields(field("metadata"));
  // OpenClaw's earlier names are still in many skills.
  const openClaw = fields(metadata.openclaw ?? metadata.clawdbot ?? metadata.moltbot);
  const requires = fields(openClaw.requires);
  const hermes = fields(field("prerequisites"));
  return {
    programs: [...names(requires.bins, hermes.commands).map((name) => [name]), names(requires.anyBins)].filter(
      (choice) => choice.length > 0,
    ),
    variables: names(requires.env, hermes.env_vars, field("required_environment_variables")),
    systems: names(openClaw.os, field("platforms")),
  };
}

export type SandboxSettings = Pick<Config, "ATHENA_SANDBOX" | "OPEN_SANDBOX_URL">;

/** Scripts run in the sandbox, which is Linux, has the host's system programs, and gets none of Athena's variables. */
export function unmet({ programs, variables, systems }: Requirements, settings: SandboxSettings): string[] {
  // What another machine's image holds is not known here.
  const isRemote = settings.OPEN_SANDBOX_URL !== undefined && /^(auto|opensandbox)$/.test(settings.ATHENA_SANDBOX);
  const absent = isRemote ? [] : programs.filter((choice) => !choice.some((name) => systemProgram(name)));
  const isForeign = systems.length > 0 && !systems.some((system) => /^linux$/i.test(system));
  return [
    ...absent.map((choice) => `it needs the program ${choice.join(" or ")}, which the sandbox does not come with`),
    ...variables.map(
      (name) =>
        `it needs the variable ${name}, which a command must set itself: Athena's settings never reach the sandbox`,
    ),
    ...(isForeign ? [`it is written for ${systems.join(" or ")}, and the sandbox is Linux`] : []),
  ];
}
