import { join } from "node:path";
import { saveSettings } from "../../base/env-file.ts";
import { configFrom } from "../../config.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { question } from "./question.ts";

async function askForSettings(): Promise<Record<string, string>> {
  let answer = "";
  while (answer === "") answer = await question("Key or URL (not shown): ", { hidden: true });
  if (!/^(https?:\/\/|localhost|[\d.]+:\d)/i.test(answer)) return { OPENROUTER_API_KEY: answer };
  const url = /^https?:/i.test(answer) ? answer : `http://${answer}`;
  const ATHENA_MODEL_URL = URL.parse(url)?.pathname === "/" ? new URL("/v1", url).href : url;
  const AGENT_MODEL = await question(`The model's name on ${ATHENA_MODEL_URL}: `);
  const ATHENA_MODEL_KEY = await question("Its key, if it needs one (not shown): ", { hidden: true });
  return Object.fromEntries(
    Object.entries({ ATHENA_MODEL_URL, AGENT_MODEL, ATHENA_MODEL_KEY }).filter(([, value]) => value !== ""),
  );
}

/** Asks for a model and adds it to the settings file in use, or to a new one in Athena's home. */
export async function askForModel(host: Host): Promise<void> {
  const config = await host.config();
  print(
    "Athena needs a model. Paste an OpenRouter key (https://openrouter.ai/keys),\nor the URL of an OpenAI-compatible server, such as http://localhost:11434/v1.",
  );
  const settings = await askForSettings();
  configFrom(settings);
  const file = config.envFile ?? join(config.home, ".env");
  saveSettings(file, settings);
  print(`Saved in ${file}.\n`);
  await host.reloadConfig();
}
