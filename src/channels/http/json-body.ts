import { readWhole } from "../../base/body.ts";
import { AthenaError, invalid } from "../../base/errors.ts";
import { tryJson } from "../../base/parse.ts";

const MAX_BODY_BYTES = 2 * 1024 * 1024;
const MAX_VALUES = 100_000;
const MAX_DEPTH = 100;
const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');
const decoder = new TextDecoder();

/** Megabytes of text parse quickly, but millions of values take seconds. This counts them without building any. */
export function isIntricate(json: Uint8Array): boolean {
  let [values, depth] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA || byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (byte !== COMMA) depth++;
      if (++values > MAX_VALUES || depth > MAX_DEPTH) return true;
    }
  }
  return false;
}

/** The most that reading a request's body can take. */
export function bodyBytes({ headers }: Request, maxBytes = MAX_BODY_BYTES): number {
  return Math.min(Number(headers.get("content-length") ?? maxBytes), maxBytes);
}

/** Undefined if the body is not JSON. */
export async function readJson(request: Request, maxBytes = MAX_BODY_BYTES): Promise<unknown> {
  const bytes = await readWhole(request, maxBytes);
  if (!bytes) throw new AthenaError("too_large", `the body is over ${maxBytes / 1024 / 1024} MB`);
  if (bytes.length > MAX_BODY_BYTES && isIntricate(bytes))
    throw invalid(`a body of over 2 MB may have ${MAX_VALUES} values, nested ${MAX_DEPTH} deep`);
  // Each large body leaves several copies behind, and a run of them would outpace the collector.
  if (bytes.length > MAX_BODY_BYTES) Bun.gc(true);
  return tryJson(decoder.decode(bytes));
}
