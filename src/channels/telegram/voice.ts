// Speech to text: with Cloudflare Workers AI if that is set up, or else with the model's provider.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { parse } from "../../base/parse.ts";
import type { Config } from "../../config.ts";
import type { Expense } from "../../engine/budget.ts";
import { endpointOf } from "../../model/endpoint.ts";
import type { FileData } from "../../store/blobs.ts";

export const MAX_VOICE_MB = 2;
export const MAX_VOICE_MINUTES = 5;
const TIMEOUT_MS = 90 * SECOND;
const CLOUDFLARE_MODEL = "@cf/openai/whisper-large-v3-turbo";
/** Where no cost is reported, these stand in: Cloudflare's price, and OpenAI's for Whisper. */
const CLOUDFLARE_USD_PER_MINUTE = 0.0005;
const OTHER_USD_PER_MINUTE = 0.006;

const CloudflareAnswer = v.object({ success: v.literal(true), result: v.object({ text: v.string() }) });
const ProviderAnswer = v.object({ text: v.string(), usage: v.nullish(v.object({ cost: v.nullish(v.number()) })) });

export interface Transcription {
  text: string;
  expense: Expense;
}

async function post(url: string, key: string | undefined, body: Blob | FormData, stop: AbortSignal): Promise<unknown> {
  const response = await fetch(url, {
    method: "POST",
    headers: key ? { authorization: `Bearer ${key}` } : {},
    body,
    redirect: "error",
    signal: AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]),
  });
  if (!response.ok) throw new Error(`${new URL(url).host} answered ${response.status}`);
  return response.json();
}

export class Transcriber {
  /** Cloudflare gets one note at a time. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly config: Config) {}

  transcribe(audio: FileData, seconds: number, stop: AbortSignal): Promise<Transcription> {
    const minutes = Math.max(seconds, 1) / 60;
    if (this.config.CLOUDFLARE_ACCOUNT_ID === undefined) return this.#withProvider(audio, minutes, stop);
    const result = this.#queue.then(() => this.#withCloudflare(audio, minutes, stop));
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #withCloudflare({ bytes }: FileData, minutes: number, stop: AbortSignal): Promise<Transcription> {
    const { CLOUDFLARE_API_URL, CLOUDFLARE_ACCOUNT_ID, CLOUDFLARE_API_TOKEN } = this.config;
    const url = `${CLOUDFLARE_API_URL}/accounts/${CLOUDFLARE_ACCOUNT_ID}/ai/run/${CLOUDFLARE_MODEL}`;
    const body = new Blob([JSON.stringify({ audio: bytes.toBase64(), task: "transcribe" })], {
      type: "application/json",
    });
    const { result } = parse(CloudflareAnswer, await post(url, CLOUDFLARE_API_TOKEN, body, stop));
    const costUsd = minutes * CLOUDFLARE_USD_PER_MINUTE;
    return { text: result.text, expense: { kind: "voice", model: CLOUDFLARE_MODEL, costUsd } };
  }

  async #withProvider({ name, mime, bytes }: FileData, minutes: number, stop: AbortSignal): Promise<Transcription> {
    const { baseUrl, key } = endpointOf(this.config);
    const model = this.config.ATHENA_VOICE_MODEL;
    const form = new FormData();
    form.set("model", model);
    form.set("file", new File([bytes], name, { type: mime }));
    const { text, usage } = parse(ProviderAnswer, await post(`${baseUrl}/audio/transcriptions`, key, form, stop));
    return { text, expense: { kind: "voice", model, costUsd: usage?.cost ?? minutes * OTHER_USD_PER_MINUTE } };
  }
}
