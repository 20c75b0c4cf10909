import { existsSync } from "node:fs";
import { AthenaError, invalid } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import type { App } from "../../features/app.ts";
import { isTagged } from "../../model/catalogue.ts";
import { endpointOf, hasModel } from "../../model/endpoint.ts";
import { ModelError } from "../../model/errors.ts";
import { lacksTools } from "../../model/ollama.ts";
import { VENDORS, vendorOfKey } from "../../model/vendors.ts";
import { awaitMaintenance } from "../../ops/maintenance.ts";
import { proveModel } from "../../ops/prove-model.ts";
import type { Host } from "../host.ts";
import { remark } from "../print.ts";
import { question } from "../terminal/question.ts";
import { askProvider, settingsFor } from "./provider.ts";
import type { Settings, SettingsFile } from "./settings-file.ts";
import type { Manner, Topic } from "./topic.ts";

const MODELS_SHOWN = 12;

async function withApp<T>(host: Host, config: Config, use: (app: App) => Promise<T>): Promise<T> {
  await awaitMaintenance(config.database);
  const app = await host.wire(config, "cli");
  try {
    return await use(app);
  } catch (error) {
    const isUnreachable = error instanceof ModelError && error.fault === "passing";
    throw isUnreachable ? new AthenaError("unavailable", `no answer from ${error.detail}`) : error;
  } finally {
    await app.close();
  }
}

/** Runs before the key is sent anywhere. */
function requireOwnKey(config: Config, { checks }: Manner): void {
  const { vendor, key, baseUrl } = endpointOf(config);
  if (baseUrl !== vendor?.url) return;
  if (key === undefined) throw invalid(`${vendor.title} needs a key from ${vendor.keyPage}; give it with --key`);
  const issuer = vendorOfKey(key);
  if (issuer ? issuer !== vendor : checks && vendor === VENDORS.openrouter)
    throw invalid(`that is no ${vendor.title} key, so it was not sent there; name its provider with --provider`);
}

/** Those of a server's models that may be able to use tools. */
async function candidates({ provider, config }: App): Promise<string[]> {
  const models = await provider.models();
  const ids = models.map(({ id }) => id);
  if (ids.length === 0) throw invalid("the server has no model yet; with Ollama, `ollama pull NAME` installs one");
  if (!isTagged(models)) return ids;
  const unable = await Promise.all(ids.map((id) => lacksTools(endpointOf(config).baseUrl, id)));
  if (unable.every(Boolean)) throw invalid("no installed model can use tools; `ollama pull NAME` one that can");
  return ids.filter((_id, index) => !unable[index]);
}

async function modelAtServer(app: App, { asks }: Manner): Promise<string> {
  const ids = await candidates(app).catch((error: unknown) => {
    if (error instanceof ModelError && error.fault === "address") return [];
    throw error;
  });
  // Ollama lists its newest model first.
  const isOllama = ids.every((id) => id.includes(":"));
  const evident = ids.length === 1 || isOllama ? ids[0] : ids.find((id) => id === app.agent.defaultModel);
  const offer = ids.length > 0 ? `; it has ${ids.slice(0, MODELS_SHOWN).join(", ")}` : "";
  const prompt = `The model's name on ${app.provider.name}${offer}${evident ? ` [${evident}]` : ""}: `;
  const typed = asks && ids.length !== 1 && (await question(prompt));
  const model = typed || evident;
  if (!model) throw invalid(`--model-url needs --model, the model's name there${offer}`);
  return model;
}

/** Picks a model if none is named. */
async function complete(host: Host, config: Config, manner: Manner): Promise<Settings> {
  requireOwnKey(config, manner);
  if (config.AGENT_MODEL !== undefined) return {};
  const { vendor } = endpointOf(config);
  if (!vendor) return { AGENT_MODEL: await withApp(host, config, (app) => modelAtServer(app, manner)) };
  const [favourite] = vendor.models;
  if (favourite === undefined) return {};
  // What is wrong with the key or the network is for the check to say.
  const listed = manner.checks ? await withApp(host, config, ({ provider }) => provider.models().catch(() => [])) : [];
  return { AGENT_MODEL: vendor.models.find((model) => listed.some(({ id }) => id === model)) ?? favourite };
}

async function check(app: App): Promise<string> {
  const model = app.config.AGENT_MODEL ?? app.agent.defaultModel;
  await app.provider.check(model);
  if (process.stderr.isTTY) remark(`Trying ${model} with one small call…`);
  const lines = (await proveModel(app, model)).map(({ name, status, detail, fix }) => {
    if (status === "failed") throw invalid(`${detail}; ${fix}`);
    return status === "ok" ? `✓ ${name}: ${detail}` : `! ${name}: ${detail}. To fix it, ${fix}`;
  });
  return [`${model} at ${app.provider.name}`, ...lines].join("\n");
}

/** What `/model` chose at one provider is unknown at the next. */
function forgetChosenModels({ models, store }: App): Promise<void> {
  models.choose(undefined);
  return store.db.commit(() => store.sessions.clearModels());
}

export function modelTopic(host: Host, file: SettingsFile, before: Config): Topic {
  return {
    name: "Model",
    names: ["OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "ATHENA_MODEL_URL", "ATHENA_MODEL_KEY", "AGENT_MODEL"],
    isSet: hasModel,
    async ask(config) {
      for (;;) {
        const settings = settingsFor(await askProvider(), file, config);
        if (settings.ATHENA_MODEL_URL ?? settings.OPENROUTER_API_KEY) return settings;
      }
    },
    ifMissing: "a model is needed: give --provider and --key, or --model-url, or run `athena init` in a terminal",
    complete: (config, manner) => complete(host, config, manner),
    describe: (config) => [config.AGENT_MODEL, endpointOf(config).name].filter(Boolean).join(" at "),
    check: (config) => withApp(host, config, check),
    async finish(config) {
      const hasMoved = endpointOf(config).baseUrl !== endpointOf(before).baseUrl;
      if (hasMoved && existsSync(config.database)) await withApp(host, config, forgetChosenModels);
    },
  };
}
