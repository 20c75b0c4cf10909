// The entry point of the thread that decodes one large upload: bytes as JSON, or a string as base64.
import { tryJsonBytes } from "./parse.ts";
import { answerJob } from "./thread.ts";

answerJob((encoded: Uint8Array | string) =>
  typeof encoded === "string" ? Uint8Array.fromBase64(encoded) : tryJsonBytes(encoded),
);
