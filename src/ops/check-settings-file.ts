// The lines of the settings file that do nothing. No finding quotes a value.
import { existsSync, readFileSync, statSync } from "node:fs";
import { closest, distance } from "fastest-levenshtein";
import { type Assignment, assignmentsIn } from "../base/env-file.ts";
import { zoneNamed } from "../base/time.ts";
import { type Config, RUNTIME_SETTINGS, SETTINGS, settingName } from "../config.ts";
import { readServerList } from "../features/mcp/config-file.ts";
import type { Diagnosis } from "./prove-model.ts";

const NAMES = [...Object.keys(SETTINGS.entries), ...Object.keys(RUNTIME_SETTINGS.entries)];
/** What other programs call one of Athena's settings. */
const ELSEWHERE = new Map([
  ["OPENAI_API_KEY", "ATHENA_MODEL_KEY"],
  ["OPENAI_BASE_URL", "ATHENA_MODEL_URL"],
  ["OPENAI_API_BASE", "ATHENA_MODEL_URL"],
  ["ATHENA_MODEL", "AGENT_MODEL"],
  ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"],
  ["REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"],
]);

function nearestName(written: string): string | undefined {
  const name = written.toUpperCase();
  const known = ELSEWHERE.get(name) ?? NAMES.find((real) => real === `ATHENA_${name}`);
  const nearest = closest(name, NAMES);
  return known ?? (distance(name, nearest) <= name.length / 3 ? nearest : undefined);
}

export function checkSettingsFile(config: Config): Diagnosis[] {
  const { envFile, environment, variables } = config;
  // A pipe has been read to its end.
  if (envFile === undefined || !existsSync(envFile) || !statSync(envFile).isFile()) return [];
  const lines = assignmentsIn(readFileSync(envFile, "utf8"), envFile).filter(({ value }) => value !== "");
  const lastLine = new Map(lines.map(({ name, line }) => [name, line]));
  const used = new Set([...NAMES, "PATH", "HOME", ...readServerList(config.ATHENA_MCP_CONFIG, variables).variables]);

  const faultOf = ({ name, value, line }: Assignment): string | undefined => {
    const setting = settingName(name);
    if (/^(BUN|NODE)_/.test(name) && !used.has(name) && !nearestName(name))
      return "is read only from the environment, if at all";
    if (!used.has(setting)) {
      const nearest = nearestName(name);
      return `is not a setting, and no MCP server uses it${nearest ? `. Did you mean ${nearest}?` : ""}`;
    }
    if (lastLine.get(name) !== line) return `is set again on line ${lastLine.get(name)}`;
    if ((environment[setting] ?? value) !== value) return "is also in the environment, which wins";
    if (name === "TZ" && config.ATHENA_TIMEZONE) return "gives way to ATHENA_TIMEZONE";
    if (name === "TZ" && !zoneNamed(value.replace(/^:/, ""))) return "must name a place's zone, such as Europe/London";
    if (setting === "HTTP_PROXY" && !config.network.https)
      return "covers only http:// addresses. Set HTTPS_PROXY for the rest";
    return undefined;
  };

  const faults = lines.flatMap((assignment) => {
    const fault = faultOf(assignment);
    return fault ? [`line ${assignment.line}: ${assignment.name} ${fault}`] : [];
  });
  if (faults.length === 0) return [];
  return [
    {
      name: "Idle settings",
      status: "warning",
      detail: faults.join("\n"),
      fix: `correct or remove them in ${envFile}`,
    },
  ];
}
