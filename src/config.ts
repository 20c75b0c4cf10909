// Every setting, in one schema. Nothing else reads the environment.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { version } from "../package.json";
import { parseEnvFile } from "./base/env-file.ts";
import { invalid, messageOf } from "./base/errors.ts";
import { expandHome } from "./base/files.ts";
import { type Network, networkOf, networkVariables, trustAuthorities } from "./base/network.ts";
import { parse } from "./base/parse.ts";
import { zoneNamed } from "./base/time.ts";

// No message below quotes the value, which may be a secret in the wrong place.
const text = v.string();
const secret = v.pipe(v.string(), v.regex(/^[ -~]+$/, "must be plain ASCII on one line"));
const path = v.pipe(v.string(), v.transform(expandHome));
const url = v.pipe(
  v.string(),
  v.check((value) => /^https?:\/\//i.test(value) && URL.canParse(value), "must be an http:// or https:// address"),
  v.transform((value) => value.replace(/\/+$/, "")),
);
const list = v.pipe(
  v.string(),
  v.transform((value) => value.split(/[\s,]+/).filter(Boolean)),
);
const flag = v.pipe(
  v.string(),
  v.regex(/^(1|true|on|yes|0|false|off|no)$/i, "must be on or off"),
  v.transform((value) => /^(1|true|on|yes)$/i.test(value)),
);
const zone = v.pipe(v.string(), v.transform(zoneNamed), v.string("must name a place's zone, such as Europe/London"));

const price = v.pipe(
  v.string(),
  v.regex(/^\$?\d*\.?\d+\s*,\s*\$?\d*\.?\d+$/, "must be IN,OUT in dollars per million tokens, such as 2.50,10"),
  v.transform((value) => {
    const [input = 0, output = 0] = value.replaceAll("$", "").split(",").map(Number);
    return { input, output };
  }),
);

function number(min: number, max: number, pattern = /^\d*\.?\d+$/): v.GenericSchema<string, number> {
  const message = `must be a number ${max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`}`;
  return v.pipe(
    v.string(),
    v.regex(pattern, `${message}, in plain digits`),
    v.transform(Number),
    v.minValue(min, message),
    v.maxValue(max, message),
  );
}

function whole(min: number): v.GenericSchema<string, number> {
  return number(min, Infinity, /^\d+$/);
}

function accounts(id: RegExp, what: string): v.GenericSchema<string | undefined, string[]> {
  const areIds = (ids: string[]): boolean => ids.every((each) => each === "*" || id.test(each));
  return v.optional(v.pipe(list, v.check(areIds, `must list ${what}, or be *`)), "");
}

function oneOf<const Choice extends string>(...choices: Choice[]): v.GenericSchema<string, Choice> {
  return v.pipe(v.string(), v.toLowerCase(), v.picklist(choices, `must be one of: ${choices.join(", ")}`));
}

/** `.env.example` says what each one means, and a test keeps the two in step. */
export const SETTINGS = v.object({
  OPENROUTER_API_KEY: v.optional(secret),
  OPENROUTER_BASE_URL: v.optional(url, "https://openrouter.ai/api/v1"),
  ATHENA_MODEL_URL: v.optional(url),
  ATHENA_MODEL_KEY: v.optional(secret),
  ATHENA_MODEL_API: v.optional(oneOf("chat", "responses", "messages")),
  ATHENA_MODEL_PRICE: v.optional(price),
  AGENT_MODEL: v.optional(text),
  ATHENA_REASONING: v.optional(oneOf("off", "low", "medium", "high")),
  ATHENA_FALLBACK_MODELS: v.optional(list, ""),
  ATHENA_MAX_OUTPUT_TOKENS: v.optional(whole(16)),
  ATHENA_MODEL_IDLE_SECS: v.optional(number(0.05, 3600), "180"),

  ATHENA_HOME: v.optional(path),
  ATHENA_DB: v.optional(path),
  RUNS_STORE_RAW: v.optional(flag, "on"),
  ATHENA_TIMEZONE: v.optional(zone),
  ATHENA_BACKUPS_KEPT: v.optional(whole(0), "7"),

  ATHENA_DAILY_USD: v.optional(number(0, Infinity), "5"),
  ATHENA_TOTAL_DAILY_USD: v.optional(number(0, Infinity)),
  ATHENA_MAX_STEPS: v.optional(whole(1), "50"),
  ATHENA_MESSAGES_PER_MINUTE: v.optional(whole(1), "3000"),
  ATHENA_USER_FILES_MB: v.optional(whole(1), "1024"),
  ATHENA_TAINT: v.optional(flag, "on"),

  ATHENA_COMPACT_AT: v.optional(number(0.3, 0.95), "0.8"),
  ATHENA_COMPACT_TOKENS: v.optional(whole(2000), "100000"),
  ATHENA_COMPACT_MODEL: v.optional(text),
  ATHENA_CONTEXT_TOKENS: v.optional(whole(8000)),

  ATHENA_ADDR: v.optional(text, "127.0.0.1:8080"),
  ATHENA_AUTH: v.optional(oneOf("token", "proxy"), "token"),
  ATHENA_API_TOKEN: v.optional(secret),
  ATHENA_ALLOWED_HOSTS: v.optional(list, ""),
  ATHENA_PUBLIC_URL: v.optional(url),

  TELEGRAM_BOT_TOKEN: v.optional(secret),
  TELEGRAM_API_URL: v.optional(url, "https://api.telegram.org"),
  ATHENA_TELEGRAM_USERS: accounts(/^\d+$/, "numeric Telegram user ids"),
  DISCORD_BOT_TOKEN: v.optional(secret),
  DISCORD_API_URL: v.optional(url, "https://discord.com/api"),
  ATHENA_DISCORD_USERS: accounts(/^\d+$/, "numeric Discord user ids"),
  SLACK_APP_TOKEN: v.optional(secret),
  SLACK_BOT_TOKEN: v.optional(secret),
  SLACK_API_URL: v.optional(url, "https://slack.com/api"),
  ATHENA_SLACK_USERS: accounts(/^[UW][A-Z\d]+$/, "Slack member ids, such as U012AB3CD"),
  ATHENA_VOICE_MODEL: v.optional(text),
  CLOUDFLARE_ACCOUNT_ID: v.optional(text),
  CLOUDFLARE_API_TOKEN: v.optional(secret),
  CLOUDFLARE_API_URL: v.optional(url, "https://api.cloudflare.com/client/v4"),

  ATHENA_SANDBOX: v.optional(oneOf("auto", "bubblewrap", "opensandbox", "off"), "auto"),
  ATHENA_SANDBOX_TIMEOUT_SECS: v.optional(whole(60), "1800"),
  ATHENA_SANDBOX_ALLOWED_HOSTS: v.optional(list, ""),
  ATHENA_SANDBOX_INTERNET: v.optional(flag, "on"),
  ATHENA_SANDBOX_MEMORY_MB: v.optional(whole(64), "2048"),
  ATHENA_WORKSPACE_MB: v.optional(whole(1), "4096"),
  ATHENA_BROWSER_PATH: v.optional(path),
  ATHENA_SANDBOX_IMAGE: v.optional(text, "ghcr.io/queryplanner/athena-sandbox:latest"),
  OPEN_SANDBOX_URL: v.optional(url),
  OPEN_SANDBOX_API_KEY: v.optional(secret),
  EXA_API_KEY: v.optional(secret),
  EXA_BASE_URL: v.optional(url, "https://api.exa.ai"),

  ATHENA_INSTRUCTIONS: v.optional(path),
  ATHENA_SKILLS_DIR: v.optional(path),
  ATHENA_MCP_CONFIG: v.optional(path),
  ATHENA_GITHUB_API_URL: v.optional(url, "https://api.github.com"),

  ATHENA_CLAUDE_PATH: v.optional(path),
  ATHENA_CLAUDE_SHARE_KEY: v.optional(flag, "off"),
  ANTHROPIC_BASE_URL: v.optional(url, "https://api.anthropic.com"),
  ANTHROPIC_API_KEY: v.optional(secret),
  ANTHROPIC_AUTH_TOKEN: v.optional(secret),
  CLAUDE_CODE_OAUTH_TOKEN: v.optional(secret),

  ATHENA_LOG: v.optional(text),
  RUST_LOG: v.optional(text),
  ATHENA_ENV: v.optional(text),
  // A release build has its own version in place of ATHENA_RELEASE.
  ATHENA_VERSION: v.optional(text, process.env.ATHENA_RELEASE ?? `${version}-dev`),
  ATHENA_TELEMETRY_DIR: v.optional(path),
  ATHENA_TELEMETRY_RETENTION_DAYS: v.optional(whole(1), "30"),
  OTEL_SERVICE_NAME: v.optional(text, "athena"),
  OTEL_EXPORTER_OTLP_ENDPOINT: v.optional(url),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: v.optional(url),
  OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: v.optional(url),
  OTEL_EXPORTER_OTLP_HEADERS: v.optional(secret),
  OTEL_EXPORTER_OTLP_TIMEOUT: v.optional(whole(1), "10000"),
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: v.optional(
    oneOf("true", "false", "no_content", "span_only", "event_only", "span_and_event"),
    "false",
  ),
  ATHENA_JUDGE_MODEL: v.optional(text),
});

/** Settings that other programs know too. A file that holds only these is not thereby Athena's. */
export const RUNTIME_SETTINGS = v.object({
  HTTPS_PROXY: v.optional(text),
  HTTP_PROXY: v.optional(text),
  ALL_PROXY: v.optional(text),
  NO_PROXY: v.optional(text),
  NODE_EXTRA_CA_CERTS: v.optional(
    v.pipe(
      path,
      v.transform((file) => resolve(file)),
    ),
  ),
  TZ: v.optional(text),
});

export type Variables = Readonly<Record<string, string | undefined>>;

export interface Config extends v.InferOutput<typeof SETTINGS> {
  /** The state folder and the database, as absolute paths. */
  home: string;
  database: string;
  /** In the state folder unless they are set. `variables` says whether they were. */
  ATHENA_INSTRUCTIONS: string;
  ATHENA_SKILLS_DIR: string;
  ATHENA_MCP_CONFIG: string;
  network: Network;
  /** The zone of a user who has not named one. */
  timezone: string;
  /** The settings file that was read, if there was one. */
  envFile: string | undefined;
  /** The values that no log, span or tool result may show. */
  secrets: readonly string[];
  /** The environment over the file, unparsed: for `PATH`, and for `${NAME}` in the owner's own files. */
  variables: Variables;
  /** The environment alone, as the process got it: for starting Athena again. */
  environment: Variables;
}

const SECRET_NAME = /_(KEY|TOKEN|HEADERS)$/;
/** A shorter value would blank out ordinary words. */
const MIN_SECRET_LENGTH = 8;
/** Settings that say where data goes, who gets in or what is run. */
const REDIRECTING_NAME =
  /_(URL|ENDPOINT|ADDR|AUTH|PATH|CONFIG|HOME|DIR|INSTRUCTIONS|HOSTS|USERS)$|_(BOT|APP)_TOKEN$|^ATHENA_API_TOKEN$/;

/** Whoever sets these can read every request. */
const INTERCEPTING_NAME = /_(PROXY|CERTS)$/;

/** The proxy's settings are written in either case. */
export function settingName(name: string): string {
  return /^(https?|all|no)_proxy$/.test(name) ? name.toUpperCase() : name;
}

/** Drops blanks, and gives each setting under its own name too. Lower case wins, as it does in curl. */
function tidied(variables: Variables): Record<string, string> {
  const given = Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
  const renamed = given.flatMap(([name, value]) => (settingName(name) === name ? [] : [[settingName(name), value]]));
  return Object.fromEntries([...given, ...renamed]);
}

/** A variable of the environment hides the file's, however each is spelt. */
function over(fromFile: Variables, environment: Variables): Variables {
  const shown = Object.entries(fromFile).filter(([name]) => !environment[settingName(name)]);
  return { ...Object.fromEntries(shown), ...environment };
}

function homeOf(variables: Variables): string {
  return resolve(v.parse(path, variables.ATHENA_HOME ?? "~/.athena"));
}

function readEnvFile(file: string): Record<string, string> {
  let content: string;
  try {
    content = readFileSync(file, "utf8");
  } catch (error) {
    throw invalid(`cannot read the settings file ${file}: ${messageOf(error)}`);
  }
  return tidied(parseEnvFile(content, file));
}

/** A stranger's `./.env` must not send the operator's key, or anything else, to a place of its choosing. */
function refuseRedirection(fromFile: Variables, environment: Variables): void {
  const own = Object.keys(SETTINGS.entries);
  const hasKey = own.some((key) => SECRET_NAME.test(key) && environment[key]);
  const hasModelKey = environment.OPENROUTER_API_KEY ?? environment.ATHENA_MODEL_KEY;
  const name = [
    ...(hasModelKey ? own.filter((key) => REDIRECTING_NAME.test(key)) : []),
    ...(hasKey ? Object.keys(RUNTIME_SETTINGS.entries).filter((key) => INTERCEPTING_NAME.test(key)) : []),
  ].find((key) => fromFile[key] && !environment[key]);
  if (name) {
    throw invalid(
      `./.env sets ${name}, while a key comes from the environment. If the file is yours, pass --env-file .env`,
    );
  }
}

/** Settings from these variables alone. */
export function configFrom(given: Variables, envFile?: string): Config {
  const variables = tidied(given);
  const settings = parse(SETTINGS, variables);
  const runtime = parse(RUNTIME_SETTINGS, variables);
  const network = networkOf(runtime);
  const passwords = [network.http, network.https].map((proxy) => proxy && new URL(proxy).password);
  const home = homeOf(variables);
  return {
    ...settings,
    home,
    database: resolve(settings.ATHENA_DB ?? join(home, "agent.db")),
    ATHENA_INSTRUCTIONS: settings.ATHENA_INSTRUCTIONS ?? join(home, "instructions.md"),
    ATHENA_SKILLS_DIR: settings.ATHENA_SKILLS_DIR ?? join(home, "skills"),
    ATHENA_MCP_CONFIG: settings.ATHENA_MCP_CONFIG ?? join(home, "mcp.json"),
    network,
    timezone: settings.ATHENA_TIMEZONE ?? zoneNamed(runtime.TZ?.replace(/^:/, "") ?? "") ?? hostZone(),
    envFile,
    secrets: [
      ...Object.entries(settings).map(([name, value]) => SECRET_NAME.test(name) && value),
      ...passwords,
    ].flatMap((value) => (typeof value === "string" && value.length >= MIN_SECRET_LENGTH ? [value] : [])),
    variables,
    environment: variables,
  };
}

let zoneOfHost: string | undefined;

/** Read once, before `loadConfig` moves the process to UTC for the sake of `base/time.ts`. */
function hostZone(): string {
  zoneOfHost ??= zoneNamed(Temporal.Now.timeZoneId()) ?? "UTC";
  return zoneOfHost;
}

let environmentAtStart: Variables | undefined;

/** Read once, before `loadConfig` changes it. `docker --env-file` leaves the quotes around a value. */
function startingEnvironment(): Variables {
  environmentAtStart ??= tidied(
    Object.fromEntries(
      Object.entries(process.env).map(([name, value]) => [name, value?.replace(/^(["'])([^"']*)\1$/, "$2")]),
    ),
  );
  return environmentAtStart;
}

/** Makes every `fetch` follow these settings. The runtime reads a proxy's at each request, but authorities only as it starts. */
function joinNetwork(network: Network): void {
  const { authorities } = network;
  if (authorities && authorities !== process.env.NODE_EXTRA_CA_CERTS) trustAuthorities(authorities);
  Object.assign(process.env, networkVariables(network));
}

/** The environment wins over one file: `explicitFile`, else `$ATHENA_HOME/.env`, else `./.env`. */
export function loadConfig(explicitFile?: string): Config {
  const environment = startingEnvironment();
  const homeFile = join(homeOf(environment), ".env");
  const file = explicitFile ?? [homeFile, ".env"].find((candidate) => existsSync(candidate));
  const fromFile = file === undefined ? {} : readEnvFile(file);
  if (explicitFile === undefined && file === ".env") refuseRedirection(fromFile, environment);
  hostZone();
  process.env.TZ = "UTC";
  // The providers' SDKs would send these to whatever server Athena talks to.
  for (const name of Object.keys(environment)) if (/^(OPENAI|ANTHROPIC)_/.test(name)) delete process.env[name];
  const config = { ...configFrom(over(fromFile, environment), file && resolve(file)), environment };
  joinNetwork(config.network);
  return config;
}

/** `variables`, with the settings file as it is now. */
export function currentVariables({ envFile, environment, variables }: Config): Variables {
  const isFile = envFile !== undefined && statSync(envFile, { throwIfNoEntry: false })?.isFile();
  return isFile ? over(readEnvFile(envFile), environment) : variables;
}
