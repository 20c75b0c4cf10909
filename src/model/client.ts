// One provider, over whichever protocol it speaks.
import { SECOND } from "../base/clock.ts";
import type { Usage } from "../base/usage.ts";
import type { Config } from "../config.ts";
import type { Log } from "../telemetry/log.ts";
import { refuseManyCalls } from "./assembly.ts";
import { Catalogue } from "./catalogue.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { explain, ModelError, Stall } from "./errors.ts";
import { Prices } from "./prices.ts";
import type { Protocol, WireRequest } from "./protocol.ts";
import { PROTOCOLS } from "./protocols.ts";
import type { CallOptions, ListedModel, Message, Provider, Reply, ToolSpec } from "./provider.ts";
import { ReplyText } from "./reply-text.ts";
import { requestTokens } from "./size.ts";
import { readStream } from "./stream.ts";
import type { Api } from "./vendors.ts";
import { Windows } from "./windows.ts";

const LOOKUP_TIMEOUT_MS = 10 * SECOND;
/** Keep-alive comments stand in for data during this many idle periods, as a model thinks in silence. */
const PATIENT_PERIODS = 4;

/** How to speak to one model. */
interface Dialect {
  api: Api;
  quirks: readonly string[];
}

export class ModelClient implements Provider {
  readonly name: string;
  readonly #endpoint: Endpoint;
  readonly #catalogue: Catalogue;
  readonly #prices: Prices;
  readonly #windows: Windows;
  readonly #protocols = new Map<Api, Promise<Protocol>>();
  /** By model, the dialect that last got a reply. */
  readonly #dialects = new Map<string, Dialect>();

  constructor(
    private readonly config: Config,
    log: Log,
  ) {
    this.#endpoint = endpointOf(config);
    this.name = this.#endpoint.name;
    this.#catalogue = new Catalogue(this.#endpoint, (path) => this.#get(path));
    this.#prices = new Prices(this.#endpoint, config.ATHENA_MODEL_PRICE);
    this.#windows = new Windows(config, log, async (model) => {
      const served = await this.#catalogue.find(model).catch(() => undefined);
      return served?.window ?? (await this.#prices.listed(model))?.window;
    });
  }

  #protocol(api: Api): Promise<Protocol> {
    return this.#protocols.getOrInsertComputed(api, () => PROTOCOLS[api](this.#endpoint));
  }

  /** A refusal that shows how the request should have been put costs nothing, and the request is put that way. */
  async call(messages: readonly Message[], tools: readonly ToolSpec[], options: CallOptions): Promise<Reply> {
    const { api, vendor, isOpenRouter } = this.#endpoint;
    const { model, system, sessionId, user, effort, answerTokens } = options;
    let dialect = this.#dialects.get(model) ?? { api, quirks: vendor?.quirks ?? [] };
    const cap = (): number | undefined =>
      this.#windows.outputCap(model, answerTokens, isOpenRouter || dialect.api === "messages");
    for (;;) {
      const protocol = await this.#protocol(dialect.api);
      const { quirks } = dialect;
      const request = { model, system, sessionId, user, effort, messages, tools, maxTokens: cap(), quirks };
      try {
        const reply = await this.#send(dialect.api, protocol, request, options);
        this.#dialects.set(model, dialect);
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError) || error.usage) throw error;
        const better = this.#dialectShownBy(error, dialect, protocol, request);
        if (!better) this.#windows.learnFrom(error, model, request.maxTokens);
        if (!better && cap() === request.maxTokens) throw error;
        dialect = better ?? dialect;
      }
    }
  }

  #dialectShownBy(error: ModelError, tried: Dialect, protocol: Protocol, request: WireRequest): Dialect | undefined {
    if (tried.api === "chat" && !this.config.ATHENA_MODEL_API && error.detail.includes("v1/responses"))
      return { api: "responses", quirks: [] };
    if (error.status !== 400 && error.status !== 422) return undefined;
    const quirk = protocol.quirksIn(error.detail, request).find((each) => !tried.quirks.includes(each));
    return quirk === undefined ? undefined : { ...tried, quirks: [...tried.quirks, quirk] };
  }

  async #send(api: Api, protocol: Protocol, request: WireRequest, options: CallOptions): Promise<Reply> {
    const { signal, onData, model } = options;
    // What was stopped before it was sent costs nothing.
    signal.throwIfAborted();
    const assembly = protocol.assembly(request.maxTokens);
    const text = new ReplyText(options.onText);
    const estimateInput = (): number => requestTokens(request);
    const usage = (): Promise<Usage> => this.#prices.priced(model, assembly.usage(estimateInput));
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
      const response = await protocol.post(protocol.encode(request), connection.signal);
      await readStream(response, assembly, { onRead, onText: (piece) => text.add(piece) });
      const { calls, finishReason, raw } = assembly.finish();
      const said = text.finish(request.messages, request.tools);
      refuseManyCalls(said.calls.length);
      const { details } = assembly;
      return {
        text: said.text,
        calls: calls.length > 0 ? calls : said.calls,
        reasoning: details.length > 0 ? { provider: this.name, protocol: api, model, details } : undefined,
        finishReason,
        usage: await usage(),
        raw,
      };
    } catch (cause) {
      const stalled = connection.signal.aborted && !signal.aborted;
      hangUp();
      const error = stalled ? new Stall(idleMs) : explain(cause, this.#endpoint, this.config.secrets);
      if (assembly.begun || stalled || signal.aborted || error.fault === "excess") error.usage = await usage();
      throw error;
    } finally {
      clearTimeout(watchdog);
      signal.removeEventListener("abort", hangUp);
    }
  }

  async #get(path: string): Promise<unknown> {
    const protocol = await this.#protocol(this.#endpoint.api);
    try {
      return await protocol.get(path, AbortSignal.timeout(LOOKUP_TIMEOUT_MS));
    } catch (cause) {
      throw explain(cause, this.#endpoint, this.config.secrets);
    }
  }

  window(model: string): Promise<number> {
    return this.#windows.of(model);
  }

  check(model: string): Promise<void> {
    return this.#catalogue.check(model);
  }

  models(): Promise<ListedModel[]> {
    return this.#catalogue.models();
  }
}
