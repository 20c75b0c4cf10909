// What a provider says of its models and of the key, without running a model.
import * as v from "valibot";
import type { Endpoint } from "./endpoint.ts";
import { ModelError } from "./errors.ts";
import type { ListedModel } from "./provider.ts";

const MAX_PAGES = 20;
const NAMED_IN_ERROR = 10;

/** Gemini lists `models/NAME`, and takes either form. */
function bare(model: string): string {
  return model.replace(/^models\/(?=gem)/, "");
}

const size = v.fallback(v.nullish(v.pipe(v.number(), v.minValue(1))), undefined);
const Listed = v.pipe(
  v.object({
    id: v.string(),
    aliases: v.fallback(v.array(v.string()), []),
    context_length: size,
    context_window: size,
    max_context_length: size,
    max_input_tokens: size,
    max_model_len: size,
    meta: v.fallback(v.object({ n_ctx: size }), {}),
  }),
  v.transform(({ id, aliases, meta, ...sizes }): ListedModel[] =>
    [id, ...aliases].map((name) => ({
      id: bare(name),
      window: Object.values(sizes).find(Boolean) ?? meta.n_ctx ?? undefined,
    })),
  ),
);
const Page = v.object({
  // Ollama with no model installed gives null.
  data: v.nullable(v.union([v.array(Listed), Listed]), []),
  has_more: v.nullish(v.boolean()),
  last_id: v.nullish(v.string()),
});
const Loaded = v.object({ models: v.array(v.object({ name: v.string(), context_length: size })) });
const SpentKey = v.object({ data: v.object({ limit_remaining: v.pipe(v.number(), v.maxValue(0)) }) });

export function modelNamed(models: readonly ListedModel[], name: string): ListedModel | undefined {
  const found = models.find(({ id }) => id === bare(name) || id === `${name}:latest`);
  // A server with one model answers to any name, unless it is Ollama.
  return found ?? (models.length === 1 && !isTagged(models) ? models[0] : undefined);
}

/** As Ollama lists them: each is NAME:TAG. */
export function isTagged(models: readonly ListedModel[]): boolean {
  return models.length > 0 && models.every(({ id }) => id.includes(":"));
}

export class Catalogue {
  constructor(
    private readonly endpoint: Endpoint,
    /** Fetches a path under the API's address, or throws a `ModelError`. */
    private readonly get: (path: string) => Promise<unknown>,
  ) {}

  /** Nothing if no listing is there. */
  async #listAt(path: string): Promise<ListedModel[] | undefined> {
    const models = new Map<string, ListedModel>();
    for (let pages = 0, query = ""; pages < MAX_PAGES; pages++) {
      const page = v.safeParse(Page, await this.get(path + query).catch(unlessAbsent));
      if (!page.success) return undefined;
      const { data, has_more, last_id } = page.output;
      for (const model of data.flat()) models.set(model.id, model);
      if (!has_more || !last_id) break;
      query = `?after_id=${encodeURIComponent(last_id)}`;
    }
    return [...models.values()];
  }

  /** Ollama tells a model's real window only on its own API, and only while the model is loaded. */
  async #withLoadedWindows(models: ListedModel[]): Promise<ListedModel[]> {
    const loaded = await this.get("/../api/ps").catch(() => undefined);
    if (!v.is(Loaded, loaded)) return models;
    const windows = new Map(loaded.models.map(({ name, context_length }) => [name, context_length]));
    return models.map(({ id, window }) => ({ id, window: windows.get(id) || window }));
  }

  async #listing(): Promise<ListedModel[] | undefined> {
    const models = await this.#listAt("/models");
    if (models) return isTagged(models) ? this.#withLoadedWindows(models) : models;
    const { baseUrl } = this.endpoint;
    if (!baseUrl.endsWith("/v1") && (await this.#listAt("/v1/models").catch(() => undefined)))
      throw new ModelError("address", `the address lacks /v1: the API is at ${baseUrl}/v1`);
    return undefined;
  }

  async models(): Promise<ListedModel[]> {
    const models = await this.#listing();
    if (!models) throw new ModelError("address", `${this.endpoint.name} does not list its models`);
    return models;
  }

  async #atOpenRouter(model: string): Promise<ListedModel | undefined> {
    const path = `/model/${model.split("/").map(encodeURIComponent).join("/").replaceAll("%3A", ":")}`;
    const page = v.safeParse(Page, await this.get(path));
    return page.success ? page.output.data.flat()[0] : undefined;
  }

  /** Anthropic lists only dated names, and resolves an alias when asked for it. */
  async #aliased(model: string): Promise<ListedModel | undefined> {
    if (this.endpoint.api !== "messages") return undefined;
    const entry = v.safeParse(Listed, await this.get(`/models/${encodeURIComponent(model)}`).catch(unlessAbsent));
    return entry.success ? entry.output[0] : undefined;
  }

  /** Nothing if the server keeps no listing. */
  async find(model: string): Promise<ListedModel | undefined> {
    if (this.endpoint.isOpenRouter) return this.#atOpenRouter(model);
    const models = await this.#listing();
    if (!models) return undefined;
    const found = modelNamed(models, model) ?? (await this.#aliased(model));
    if (found) return found;
    const names = models.slice(0, NAMED_IN_ERROR).map(({ id }) => id);
    const rest = models.length > names.length ? ` and ${models.length - names.length} more` : "";
    throw new ModelError("unknown_model", `${model} is not among: ${names.join(", ") || "no models at all"}${rest}`);
  }

  async check(model: string): Promise<void> {
    if (this.endpoint.isOpenRouter && v.is(SpentKey, await this.get("/key")))
      throw new ModelError("credit", "the key has used up its spending limit");
    await this.find(model);
  }
}

function unlessAbsent(error: unknown): undefined {
  if (error instanceof ModelError && [404, 405, 501].includes(error.status ?? 0)) return undefined;
  throw error;
}
