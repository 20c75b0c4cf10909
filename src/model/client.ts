import * as v from "valibot";
import { MINUTE, SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import { redact } from "../base/text.ts";
import type { Config } from "../config.ts";
import type { Log } from "../telemetry/log.ts";
import type { Api } from "./api.ts";
import { Assembly } from "./assembly.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { ModelError, providerError } from "./errors.ts";
import type { CallOptions, ModelRequest, Provider, Reply } from "./provider.ts";
import { requestBody } from "./request.ts";
import { readStream } from "./stream.ts";

/** OpenRouter prices the output cap up front, so a model's full one can fail on a small balance. */
const OPENROUTER_OUTPUT_TOKENS = 16_000;
const ASSUMED_WINDOW = 128_000;
const LOOKUP_TIMEOUT_MS = 10 * SECOND;
const LOOKUP_AGAIN_MS = 10 * MINUTE;
/** Keep-alive comments stand in for data during this many idle periods, as a model thinks in silence. */
const PATIENT_PERIODS = 4;

const size = v.fallback(v.nullish(v.number()), undefined);
const Listed = v.object({
  id: v.string(),
  context_length: size,
  max_model_len: size,
  meta: v.nullish(v.object({ n_ctx: size })),
});
const Listing = v.object({ data: v.union([v.array(Listed), Listed]) });
const HttpError = v.object({
  status: v.number(),
  error: v.optional(v.unknown()),
  message: v.string(),
  headers: v.instance(Headers),
});

/** OpenRouter, or any other OpenAI-compatible server. */
export class ModelClient implements Provider {
  readonly name: string;
  readonly #endpoint: Endpoint;
  /** Windows that an overflow named, which can be smaller than the listed ones. */
  readonly #provenWindows = new Map<string, number>();
  readonly #listedWindows = new Map<string, Promise<number>>();
  #api: Api | undefined;

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {
    this.#endpoint = endpointOf(config);
    this.name = this.#endpoint.name;
  }

  /** Loaded on first use, to keep it out of start-up. */
  async #connect(): Promise<Api> {
    this.#api = await (await import("./api.ts")).connect(this.#endpoint);
    return this.#api;
  }

  #outputCap({ model, maxTokens }: ModelRequest): number | undefined {
    const chosen = maxTokens ?? this.config.ATHENA_MAX_OUTPUT_TOKENS;
    if (chosen !== undefined || !this.#endpoint.isOpenRouter) return chosen;
    // The cap counts against the window.
    const window = this.#provenWindows.get(model) ?? this.config.ATHENA_CONTEXT_TOKENS ?? ASSUMED_WINDOW;
    return Math.min(OPENROUTER_OUTPUT_TOKENS, Math.floor(window / 8));
  }

  async call(request: ModelRequest, { signal, onData, onText }: CallOptions): Promise<Reply> {
    const api = this.#api ?? (await this.#connect());
    const cap = this.#outputCap(request);
    const body = requestBody(this.#endpoint, request, cap);
    const assembly = new Assembly(body.size);
    const idleMs = this.config.ATHENA_MODEL_IDLE_SECS * SECOND;
    const connection = new AbortController();
    const hangUp = (): void => connection.abort();
    const watchdog = setTimeout(hangUp, idleMs);
    let lastData = performance.now();
    const onRead = (hadData: boolean): void => {
      if (hadData) {
        lastData = performance.now();
        onData?.();
      }
      if (performance.now() - lastData < idleMs * PATIENT_PERIODS) watchdog.refresh();
    };
    signal.addEventListener("abort", hangUp);
    try {
      signal.throwIfAborted();
      await readStream(await api.complete(body, connection.signal), assembly, { onRead, onText });
      return assembly.finish();
    } catch (cause) {
      const stalled = connection.signal.aborted && !signal.aborted;
      hangUp();
      const error = stalled
        ? new ModelError("passing", `nothing arrived for ${idleMs / SECOND} s`)
        : this.#explain(cause);
      if (assembly.begun || signal.aborted) error.usage = assembly.usage;
      if (error.fault === "overflow" && error.window) this.#provenWindows.set(request.model, error.window);
      if (this.#outputCap(request) === cap) throw error;
    } finally {
      clearTimeout(watchdog);
      signal.removeEventListener("abort", hangUp);
    }
    // The overflow showed that the output cap was too large for this model.
    return this.call(request, { signal, onData, onText });
  }

  #explain(cause: unknown): ModelError {
    const http = v.safeParse(HttpError, cause);
    let found: ModelError;
    if (cause instanceof ModelError) found = cause;
    else if (http.success) found = providerError(http.output.status, http.output.error ?? http.output.message);
    else
      found = new ModelError(
        "passing",
        `${this.name}: ${messageOf(cause instanceof Error ? (cause.cause ?? cause) : cause)}`,
      );
    const error = new ModelError(found.fault, redact(found.detail, this.config.secrets));
    const retryAfter = http.success ? Number(http.output.headers.get("retry-after")) : 0;
    if (retryAfter > 0) error.retryAfterMs = retryAfter * SECOND;
    return error;
  }

  async #get(path: string): Promise<unknown> {
    const api = this.#api ?? (await this.#connect());
    try {
      return await api.get(path, AbortSignal.timeout(LOOKUP_TIMEOUT_MS));
    } catch (cause) {
      throw this.#explain(cause);
    }
  }

  async #listed(model: string): Promise<v.InferOutput<typeof Listed>> {
    const path = this.#endpoint.isOpenRouter
      ? `/model/${model.split("/").map(encodeURIComponent).join("/").replaceAll("%3A", ":")}`
      : "/models";
    const listing = v.safeParse(Listing, await this.#get(path));
    if (!listing.success) throw new ModelError("passing", `${this.name} did not list its models`);
    const models = [listing.output.data].flat();
    // A server with one model answers to any name.
    const found = models.length === 1 ? models[0] : models.find(({ id }) => id === model || id === `${model}:latest`);
    if (!found)
      throw new ModelError("unknown_model", `${model} is not among: ${models.map(({ id }) => id).join(", ")}`);
    return found;
  }

  async check(model: string): Promise<void> {
    if (this.#endpoint.isOpenRouter) await this.#get("/key");
    await this.#listed(model);
  }

  async window(model: string): Promise<number> {
    const stated =
      this.config.ATHENA_CONTEXT_TOKENS ??
      (await this.#listedWindows.getOrInsertComputed(model, () => this.#lookUpWindow(model)));
    return Math.min(stated, this.#provenWindows.get(model) ?? stated);
  }

  async #lookUpWindow(model: string): Promise<number> {
    const listed = await this.#listed(model).catch(() => undefined);
    const window = listed?.context_length ?? listed?.max_model_len ?? listed?.meta?.n_ctx;
    if (window) return window;
    this.log.warn(
      `the model's context window is unknown, so ${ASSUMED_WINDOW} tokens are assumed; ATHENA_CONTEXT_TOKENS sets it`,
      { model },
    );
    setTimeout(() => this.#listedWindows.delete(model), LOOKUP_AGAIN_MS).unref();
    return ASSUMED_WINDOW;
  }
}
