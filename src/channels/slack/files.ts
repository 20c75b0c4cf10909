// Files travel outside the Web API, at addresses that it gives.
import * as v from "valibot";
import { MINUTE, within } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import type { FileData } from "../../store/blobs.ts";
import { WireError } from "../chat/errors.ts";
import { Api, answerOf, type Settings, unreachable } from "./api.ts";
import type { Target } from "./directory.ts";
import { LIMITS } from "./limits.ts";

const TIMEOUT_MS = 5 * MINUTE;
const Url = v.pipe(v.string(), v.url());
const Slot = v.object({ upload_url: Url, file_id: v.string() });
const Stored = v.object({
  file: v.object({ url_private: Url, mimetype: v.optional(v.string()), size: v.optional(v.number(), 0) }),
});

/** A file that was shared from another service has that service's address. */
export function isSlacks(address: string, apiUrl: string): boolean {
  const { origin, protocol, hostname } = new URL(address);
  const api = new URL(apiUrl);
  return origin === api.origin || (protocol === "https:" && hostname.endsWith(`.${api.hostname}`));
}

async function transfer(url: string, init: RequestInit, stop?: AbortSignal): Promise<Blob> {
  const fail = (error: unknown): Promise<never> => Promise.reject(unreachable(error));
  const response = await fetch(url, { ...init, signal: within(TIMEOUT_MS, stop) }).catch(fail);
  if (!response.ok) throw new WireError(`Slack answered a file's transfer with ${response.status}`, response.status);
  return response.blob().catch(fail);
}

export async function download(settings: Settings, id: string, stop: AbortSignal): Promise<Uint8Array> {
  const { file } = answerOf(Stored, await new Api(settings, stop).files.info({ file: id }));
  if (!isSlacks(file.url_private, settings.SLACK_API_URL))
    throw invalid("another service keeps that file, so I cannot fetch it; upload the file itself");
  if (file.size > LIMITS.downloadMb * 2 ** 20) throw new WireError("that file is too large", 413);
  // `fetch` drops this header when it is redirected to another origin.
  const headers = { authorization: `Bearer ${settings.SLACK_BOT_TOKEN}` };
  const body = await transfer(file.url_private, { headers }, stop);
  if (body.type.startsWith("text/html") && file.mimetype !== "text/html")
    throw new WireError("Slack gave its sign-in page in place of the file", 403);
  return body.bytes();
}

/** The library's own upload would send the token along with the bytes. */
export async function upload(api: Api, { channel, thread_ts }: Target, { name, bytes }: FileData): Promise<void> {
  const slot = answerOf(Slot, await api.files.getUploadURLExternal({ filename: name, length: bytes.length }));
  await transfer(slot.upload_url, { method: "POST", body: bytes });
  const place = thread_ts === undefined ? { channel_id: channel } : { channel_id: channel, thread_ts };
  await api.files.completeUploadExternal({ ...place, files: [{ id: slot.file_id, title: name }] });
}
