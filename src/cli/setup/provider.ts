// From a provider's name, key or address to the settings that mean it.
import { invalid } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { endpointOf, hasModel } from "../../model/endpoint.ts";
import { OLLAMA_URL } from "../../model/ollama.ts";
import { VENDORS, type Vendor, vendorOfKey } from "../../model/vendors.ts";
import { print, remark } from "../print.ts";
import { question } from "../terminal/question.ts";
import type { Settings, SettingsFile } from "./settings-file.ts";

export type Choice = Vendor | "ollama" | "other";

const CHOICES = new Map<string, Choice>([...Object.entries(VENDORS), ["ollama", "ollama"], ["other", "other"]]);
export const PROVIDER_NAMES = [...CHOICES.keys()].join(", ");

/** Settings that mean nothing, or harm, at another provider. */
const BOUND_TO_PROVIDER = [
  "ATHENA_MODEL_URL",
  "ATHENA_MODEL_API",
  "ATHENA_MODEL_PRICE",
  "AGENT_MODEL",
  "ATHENA_FALLBACK_MODELS",
  "ATHENA_COMPACT_MODEL",
  "ATHENA_JUDGE_MODEL",
  "ATHENA_VOICE_MODEL",
  "ATHENA_CONTEXT_TOKENS",
  "ATHENA_MAX_OUTPUT_TOKENS",
];

export interface Wish {
  provider?: Choice;
  url?: string;
  key?: string;
  model?: string;
}

export function providerNamed(name: string): Choice {
  const choice = CHOICES.get(name.trim().toLowerCase());
  if (!choice) throw invalid(`--provider must be one of: ${PROVIDER_NAMES}`);
  return choice;
}

/** `localhost:11434` means `http://localhost:11434/v1`. */
function serverUrl(typed: string): string {
  const url = /^https?:/i.test(typed) ? typed : `http://${typed}`;
  return URL.parse(url)?.pathname === "/" ? new URL("/v1", url).href : url.replace(/\/+$/, "");
}

/** The `ATHENA_MODEL_URL` that is wished for. OpenRouter has none. */
function addressOf({ provider, url, key }: Wish, current: string | undefined): string | undefined {
  if (typeof provider === "object" && url) throw invalid("--model-url goes with --provider ollama or other");
  if (url) return serverUrl(url);
  if (provider === "other") throw invalid("--provider other needs --model-url");
  if (provider === "ollama") return OLLAMA_URL;
  const vendor = provider ?? (current === undefined && key ? vendorOfKey(key) : undefined);
  if (!vendor) return current;
  return vendor === VENDORS.openrouter ? undefined : vendor.url;
}

/** The environment wins over the file, so what it holds for the old server would go to the new one. */
function refuseLeftovers({ environment }: Config, wanted: Settings): void {
  const name = ["ATHENA_MODEL_KEY", ...BOUND_TO_PROVIDER].find(
    (each) => environment[each] && environment[each] !== wanted[each],
  );
  if (name) throw invalid(`the environment sets ${name}, which would outlast this change of provider; unset it first`);
}

/** Forgets what the file holds for another provider. Its key goes only if the new one was chosen by name. */
export function settingsFor(wish: Wish, file: SettingsFile, config: Config): Settings {
  const current = config.ATHENA_MODEL_URL;
  const url = addressOf(wish, current);
  const named = {
    ATHENA_MODEL_URL: url === current ? undefined : url,
    [url ? "ATHENA_MODEL_KEY" : "OPENROUTER_API_KEY"]: wish.key?.trim(),
    AGENT_MODEL: wish.model?.trim(),
  };
  const wanted = Object.fromEntries(Object.entries(named).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  if (url === current || url === endpointOf(config).baseUrl) return wanted;
  if (current !== undefined) refuseLeftovers(config, wanted);
  if (wish.provider || hasModel(config)) file.forget(BOUND_TO_PROVIDER);
  if (wish.provider) file.forget(["ATHENA_MODEL_KEY"]);
  return wanted;
}

export function askKey({ title, keyPage }: Vendor): Promise<string> {
  return question(`Your ${title} key, from ${keyPage} (not shown): `, { hidden: true });
}

async function askServer(url: string): Promise<Wish> {
  return { url, key: await question("Its key, if it needs one (not shown): ", { hidden: true }) };
}

export async function askProvider(): Promise<Wish> {
  const titles = [...Object.values(VENDORS).map(({ title }) => title), "Ollama", "Another server"];
  const menu = titles.map((title, index) => `  ${index + 1}. ${title}`).join("\n");
  print(`Athena needs a model. Give a provider's number or name, or paste a key or a server's URL.\n${menu}`);
  for (;;) {
    const answer = await question("Provider, key or URL (not shown): ", { hidden: true });
    if (/^(https?:\/\/|localhost|[\w.-]+:\d)/i.test(answer)) return askServer(answer);
    const issuer = vendorOfKey(answer);
    if (issuer) return { provider: issuer, key: answer };
    const name = answer.toLowerCase().replace(/^another( server)?$/, "other");
    const provider = CHOICES.get(name) ?? [...CHOICES.values()][Number(answer) - 1];
    if (provider === "ollama") return { provider };
    if (provider === "other") return askServer(await question("Its URL, such as http://localhost:8000/v1: "));
    if (provider) return { provider, key: await askKey(provider) };
    if (answer !== "") remark("That names no provider. If it is a key, first give the number of its provider.");
  }
}
