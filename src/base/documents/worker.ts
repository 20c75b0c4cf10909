// The entry point of the thread that converts one document.
import { messageOf } from "../errors.ts";
import { convert } from "./convert.ts";
import { type Document, MAX_TEXT_LENGTH, TOO_MUCH_TEXT } from "./document.ts";

declare const self: Worker;

export type Answer = { text: string | undefined } | { error: string };

self.onmessage = async ({ data }: { data: Document }) => {
  const answer: Answer = await convert(data).then(
    (text) => ((text?.length ?? 0) > MAX_TEXT_LENGTH ? { error: TOO_MUCH_TEXT } : { text }),
    (error: unknown) => ({ error: messageOf(error) }),
  );
  self.postMessage(answer);
};
