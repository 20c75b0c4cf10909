// What a provider says of its models and of the key, without running a model.
import * as v from "valibot";
import type { Endpoint } from "./endpoint.ts";
import { ModelError } from "./errors.ts";
import type { ListedModel } from "./provider.ts";

const size = v.fallback(v.nullish(v.number()), undefined);
const Listed = v.pipe(
  v.object({ id: v.string(), context_length: size, max_model_len: size, meta: v.nullish(v.object({ n_ctx: size })) }),
  v.transform(
    ({ id, context_length, max_model_len, meta }): ListedModel => ({
      id,
      window: context_length ?? max_model_len ?? meta?.n_ctx ?? undefined,
    }),
  ),
);
const Listing = v.object({ data: v.union([v.array(Listed), Listed]) });

export class Catalogue {
  constructor(
    private readonly endpoint: Endpoint,
    /** Fetches a path under the API's address, or throws a `ModelError`. */
    private readonly get: (path: string) => Promise<unknown>,
  ) {}

  async #listAt(path: string): Promise<ListedModel[]> {
    const listing = v.safeParse(Listing, await this.get(path));
    if (!listing.success) throw new ModelError("passing", `${this.endpoint.name} did not list its models`);
    return [listing.output.data].flat();
  }

  models(): Promise<ListedModel[]> {
    return this.#listAt("/models");
  }

  async find(model: string): Promise<ListedModel> {
    const models = await (this.endpoint.isOpenRouter
      ? this.#listAt(`/model/${model.split("/").map(encodeURIComponent).join("/").replaceAll("%3A", ":")}`)
      : this.models());
    // A server with one model answers to any name.
    const found = models.length === 1 ? models[0] : models.find(({ id }) => id === model || id === `${model}:latest`);
    if (!found)
      throw new ModelError("unknown_model", `${model} is not among: ${models.map(({ id }) => id).join(", ")}`);
    return found;
  }

  async check(model: string): Promise<void> {
    if (this.endpoint.isOpenRouter) await this.get("/key");
    await this.find(model);
  }
}
