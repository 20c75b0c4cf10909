import { AthenaError, invalid } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { endpointOf, hasModel } from "../../model/endpoint.ts";
import { ModelError } from "../../model/errors.ts";
import { awaitMaintenance } from "../../ops/maintenance.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { question } from "../terminal/question.ts";
import type { Settings } from "./settings-file.ts";
import type { Topic } from "./topic.ts";

/** `localhost:11434` means `http://localhost:11434/v1`. */
export function serverUrl(typed: string): string {
  const url = /^https?:/i.test(typed) ? typed : `http://${typed}`;
  return URL.parse(url)?.pathname === "/" ? new URL("/v1", url).href : url;
}

async function ask(): Promise<Settings> {
  print(
    "Athena needs a model. Paste an OpenRouter key (https://openrouter.ai/keys),\nor the URL of an OpenAI-compatible server, such as http://localhost:11434/v1.",
  );
  let answer = "";
  while (answer === "") answer = await question("Key or URL (not shown): ", { hidden: true });
  if (!/^(https?:\/\/|localhost|[\w.-]+:\d)/i.test(answer)) return { OPENROUTER_API_KEY: answer };
  const ATHENA_MODEL_URL = serverUrl(answer);
  const AGENT_MODEL = await question(`The model's name on ${ATHENA_MODEL_URL}: `);
  const ATHENA_MODEL_KEY = await question("Its key, if it needs one (not shown): ", { hidden: true });
  return Object.fromEntries(
    Object.entries({ ATHENA_MODEL_URL, AGENT_MODEL, ATHENA_MODEL_KEY }).filter(([, value]) => value !== ""),
  );
}

async function check(host: Host, config: Config): Promise<string> {
  await awaitMaintenance(config.database);
  const app = await host.wire(config, "cli");
  const model = config.AGENT_MODEL ?? app.agent.defaultModel;
  try {
    await app.provider.check(model);
    return `${model} at ${app.provider.name}`;
  } catch (error) {
    const isUnreachable = error instanceof ModelError && error.fault === "passing";
    throw isUnreachable ? new AthenaError("unavailable", `no answer from ${error.detail}`) : error;
  } finally {
    await app.close();
  }
}

export function modelTopic(host: Host): Topic {
  return {
    name: "Model",
    names: ["OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "ATHENA_MODEL_URL", "ATHENA_MODEL_KEY", "AGENT_MODEL"],
    isSet: hasModel,
    ask,
    assume() {
      throw invalid("a model is needed: give --key, or --model-url and --model, or run `athena init` in a terminal");
    },
    describe: (config) => endpointOf(config).name,
    check: (config) => check(host, config),
  };
}
