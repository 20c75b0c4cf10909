// Work on many megabytes, done so that it holds up nobody else.
import * as v from "valibot";
import { tryJsonBytes } from "./parse.ts";
import { askThread, BULK_BYTES } from "./thread.ts";

const THREAD = "base/bulk-thread.ts";

/** Undefined if it is not JSON. Large `bytes` are left empty. */
export async function decodeJson(bytes: Uint8Array): Promise<unknown> {
  return bytes.length > BULK_BYTES ? askThread(THREAD, bytes, { handsOver: bytes }) : tryJsonBytes(bytes);
}

export async function decodeBase64(text: string): Promise<Uint8Array> {
  if (text.length <= BULK_BYTES) return Uint8Array.fromBase64(text);
  return v.parse(v.instance(Uint8Array), await askThread(THREAD, text));
}

/** Where each piece of `BULK_BYTES` starts. Others are served between them. */
export async function* offsetsIn(bytes: Uint8Array): AsyncGenerator<number> {
  for (let at = 0; at < bytes.length; at += BULK_BYTES) {
    if (at > 0) await new Promise(setImmediate);
    yield at;
  }
}
