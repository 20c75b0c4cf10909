// How many tokens a model takes, and how many of them a reply may use.
import { MINUTE } from "../base/clock.ts";
import type { Config } from "../config.ts";
import type { Log } from "../telemetry/log.ts";

const ASSUMED_WINDOW = 128_000;
const LOOKUP_AGAIN_MS = 10 * MINUTE;
/** OpenRouter prices the output cap up front, so a model's full one can fail on a small balance. */
const MODEST_OUTPUT_TOKENS = 16_000;

export class Windows {
  /** Those that an overflow named, which can be smaller than the listed ones. */
  readonly #proven = new Map<string, number>();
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

  prove(model: string, window: number): void {
    this.#proven.set(model, window);
  }

  /** None leaves it to the server, unless that `needsOne`. The cap counts against the window, and thinking against the cap. */
  outputCap(model: string, answerTokens: number | undefined, needsOne: boolean): number | undefined {
    const window =
      this.#proven.get(model) ?? this.config.ATHENA_CONTEXT_TOKENS ?? this.#listed.get(model) ?? ASSUMED_WINDOW;
    const modest = Math.min(MODEST_OUTPUT_TOKENS, Math.floor(window / 8));
    const chosen = this.config.ATHENA_MAX_OUTPUT_TOKENS;
    if (answerTokens !== undefined) return Math.max(2 * answerTokens, chosen ?? modest);
    return chosen ?? (needsOne ? modest : undefined);
  }
}
