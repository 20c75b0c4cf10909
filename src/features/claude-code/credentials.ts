import { invalid } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import type { Credential } from "../../sandbox/secrets/placeholders.ts";

const NAMES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"] as const;

export function credentialsOf(config: Config): Credential[] {
  return NAMES.flatMap((name) => {
    const value = config[name];
    return value === undefined ? [] : { name, value };
  });
}

/** With `--bare` the program ignores an OAuth token. */
export function refuseWithoutCredential(config: Config, bare: boolean): void {
  const set = credentialsOf(config).map(({ name }) => name);
  if (bare ? config.ANTHROPIC_API_KEY || config.ANTHROPIC_AUTH_TOKEN : set.length > 0) return;
  const need = bare
    ? "bare (the default) needs ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN"
    : `Claude Code needs one of ${NAMES.join(", ")}`;
  const way = set.length > 0 ? "Pass bare: false to use that." : "The owner must set one and restart Athena.";
  throw invalid(`${need}. Credentials that are set: ${set.join(", ") || "none"}. ${way}`);
}
