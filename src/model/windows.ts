// How many tokens a model takes, and how many of them a reply may use.
import { MINUTE } from "../base/clock.ts";
import type { Config } from "../config.ts";
import type { Log } from "../telemetry/log.ts";
import type { ModelError } from "./errors.ts";

const ASSUMED_WINDOW = 128_000;
const LOOKUP_AGAIN_MS = 10 * MINUTE;
/** OpenRouter prices the output cap up front, so a model's full one can fail on a small balance. */
const MODEST_OUTPUT_TOKENS = 16_000;
/** Every model can write this much at once. */
const SMALLEST_OUTPUT_LIMIT = 4096;

export class Windows {
  /** The windows that an overflow named, which can be smaller than the listed ones. */
  readonly #proven = new Map<string, number>();
  readonly #outputLimits = new Map<string, number>();
  readonly #asked = new Map<string, Promise<number>>();
  readonly #listed = new Map<string, number>();

  constructor(
    private readonly config: Pick<Config, "ATHENA_CONTEXT_TOKENS" | "ATHENA_MAX_OUTPUT_TOKENS">,
    private readonly log: Log,
    private readonly lookUp: (model: string) => Promise<number | undefined>,
  ) {}

  async of(model: string): Promise<number> {
    const stated =
      this.config.ATHENA_CONTEXT_TOKENS ?? (await this.#asked.getOrInsertComputed(model, () => this.#ask(model)));
    return Math.min(stated, this.#proven.get(model) ?? stated);
  }

  async #ask(model: string): Promise<number> {
    const window = await this.lookUp(model);
    if (window) return this.#listed.getOrInsert(model, window);
    this.log.warn(
      `the model's context window is unknown, so ${ASSUMED_WINDOW} tokens are assumed; ATHENA_CONTEXT_TOKENS sets it`,
      { model },
    );
    setTimeout(() => this.#asked.delete(model), LOOKUP_AGAIN_MS).unref();
    return ASSUMED_WINDOW;
  }

  /** Notes what a refusal of a request with this output cap shows of the model's limits. */
  learnFrom({ fault, window, status, detail }: ModelError, model: string, cap: number | undefined): void {
    if (fault === "overflow" && window) this.#proven.set(model, window);
    const blamesCap = fault !== "credit" && (status === 400 || status === 422) && /max_(\w+_)?tokens/.test(detail);
    if (blamesCap && cap !== undefined && cap > SMALLEST_OUTPUT_LIMIT)
      this.#outputLimits.set(model, Math.max(SMALLEST_OUTPUT_LIMIT, Math.floor(cap / 2)));
  }

  /** The cap to send, if any: thinking counts against it, and it against the window. With none, the server decides. */
  outputCap(model: string, answerTokens: number | undefined, needsOne: boolean): number | undefined {
    const window =
      this.#proven.get(model) ?? this.config.ATHENA_CONTEXT_TOKENS ?? this.#listed.get(model) ?? ASSUMED_WINDOW;
    const modest = (share: number): number => Math.min(MODEST_OUTPUT_TOKENS, Math.floor(window * share));
    const usual = this.config.ATHENA_MAX_OUTPUT_TOKENS ?? (needsOne ? modest(1 / 8) : undefined);
    const cap = answerTokens === undefined ? usual : answerTokens + modest(1 / 4);
    return cap && Math.min(cap, this.#outputLimits.get(model) ?? cap);
  }
}
