// Speech to text: with Cloudflare Workers AI if that is set up, or else with the model's provider.
import * as v from "valibot";
import { MINUTE } from "../base/clock.ts";
import { AthenaError, invalid } from "../base/errors.ts";
import { parse } from "../base/parse.ts";
import type { Config } from "../config.ts";
import type { FileData } from "../store/blobs.ts";
import { endpointOf } from "./endpoint.ts";
import { wholeText } from "./stream.ts";

const TIMEOUT_MS = 5 * MINUTE;
const CLOUDFLARE_MODEL = "@cf/openai/whisper-large-v3-turbo";
/** Where no cost is reported, these stand in: Cloudflare's price, and OpenAI's for Whisper. */
const CLOUDFLARE_USD_PER_MINUTE = 0.0005;
const OTHER_USD_PER_MINUTE = 0.006;

/** The name that other servers of speech copy from OpenAI. */
const USUAL_MODEL = "whisper-1";
const USE_CLOUDFLARE = "set CLOUDFLARE_ACCOUNT_ID and CLOUDFLARE_API_TOKEN";
/** How a server says that it has no such route or model. */
const NOT_OFFERED = [400, 404, 405, 422, 501];

const CloudflareAnswer = v.object({ success: v.literal(true), result: v.object({ text: v.string() }) });
const ProviderAnswer = v.object({ text: v.string(), usage: v.nullish(v.object({ cost: v.nullish(v.number()) })) });

export interface Transcription {
  text: string;
  expense: { kind: "voice"; model: string; costUsd: number | null; estimatedUsd: number };
}

/** `advice` is what to tell the operator if the server does not offer what was asked for. */
async function post(
  url: string,
  key: string | undefined,
  body: Blob | FormData,
  stop: AbortSignal,
  advice?: string,
): Promise<unknown> {
  const response = await fetch(url, {
    method: "POST",
    headers: key ? { authorization: `Bearer ${key}` } : {},
    body,
    redirect: "error",
    signal: AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]),
  });
  if (response.ok) return JSON.parse(await wholeText(response));
  if (response.status === 413) throw new AthenaError("too_large", "it is longer than the transcription service takes");
  const refusal = `${new URL(url).host} answered ${response.status}`;
  throw advice && NOT_OFFERED.includes(response.status) ? invalid(`${refusal} ${advice}`) : new Error(refusal);
}

export class Transcriber {
  /** Cloudflare gets one note at a time. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly config: Config) {}

  /** Throws an `AthenaError` if a setting would help. */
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
    const estimatedUsd = minutes * CLOUDFLARE_USD_PER_MINUTE;
    return { text: result.text, expense: { kind: "voice", model: CLOUDFLARE_MODEL, costUsd: null, estimatedUsd } };
  }

  async #withProvider({ name, mime, bytes }: FileData, minutes: number, stop: AbortSignal): Promise<Transcription> {
    const { baseUrl, key, vendor, name: provider } = endpointOf(this.config);
    const model = this.config.ATHENA_VOICE_MODEL ?? (vendor ? vendor.voiceModel : USUAL_MODEL);
    if (model === undefined)
      throw invalid(`${provider} does not transcribe speech; to use voice notes, ${USE_CLOUDFLARE}`);
    const form = new FormData();
    form.set("model", model);
    form.set("file", new File([bytes], name, { type: mime }));
    const advice = `for the model ${model}; set ATHENA_VOICE_MODEL to one that it has, or ${USE_CLOUDFLARE}`;
    const answer = await post(`${baseUrl}/audio/transcriptions`, key, form, stop, advice);
    const { text, usage } = parse(ProviderAnswer, answer);
    const estimatedUsd = minutes * OTHER_USD_PER_MINUTE;
    return { text, expense: { kind: "voice", model, costUsd: usage?.cost ?? null, estimatedUsd } };
  }
}
