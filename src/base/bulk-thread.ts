// The entry point of the thread that decodes one large upload: bytes as JSON, or a string as base64.
import { tryJsonBytes } from "./parse.ts";
import { answerJob } from "./thread.ts";

/** A string passes between threads as it is, but the main thread has to build every other value again. */
const MAX_VALUES = 100_000;
const MAX_DEPTH = 100;

function refuseIfIntricate(json: unknown): void {
  let [level, values] = [[json], 0];
  for (let depth = 0; level.length > 0; depth++) {
    values += level.length;
    if (values > MAX_VALUES || depth > MAX_DEPTH)
      throw new Error(`a body of over 2 MB may have ${MAX_VALUES} values, nested ${MAX_DEPTH} deep`);
    level = level.flatMap((value): unknown[] => (typeof value === "object" && value ? Object.values(value) : []));
  }
}

answerJob((encoded: Uint8Array | string) => {
  if (typeof encoded === "string") return Uint8Array.fromBase64(encoded);
  const json = tryJsonBytes(encoded);
  refuseIfIntricate(json);
  return json;
});
