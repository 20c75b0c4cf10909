import { createParser } from "eventsource-parser";
import { readWhole } from "../base/body.ts";
import type { Assembly } from "./assembly.ts";
import { ModelError } from "./errors.ts";

/** Both are far above any model's output limit; a server that sends more is broken. A stream wraps each token in JSON. */
const MAX_STREAM_MB = 64;
const MAX_WHOLE_MB = 8;
const MIB = 1024 * 1024;
const LINGER_MS = 1000;

export interface StreamListener {
  /** Bytes arrived. `hadData` is false when they held only keep-alive comments or events. */
  onRead(hadData: boolean): void;
  onText(text: string): void;
}

function tooLarge(megabytes: number): ModelError {
  return new ModelError("excess", `the response was over ${megabytes} MB`);
}

/** The body of a response that is not streamed. */
export async function wholeText(response: Response): Promise<string> {
  const whole = await readWhole(response, MAX_WHOLE_MB * MIB);
  if (!whole) throw tooLarge(MAX_WHOLE_MB);
  return new TextDecoder().decode(whole);
}

/** A response that ends by itself leaves its connection for the next call. One that lingers is hung up on. */
async function letGo(reader: Pick<ReadableStreamDefaultReader<Uint8Array>, "read" | "cancel">): Promise<void> {
  const timer = setTimeout(() => void reader.cancel().catch(() => {}), LINGER_MS).unref();
  try {
    while (!(await reader.read()).done);
  } catch {
    // The reply is whole already.
  }
  clearTimeout(timer);
}

/** Feeds a response into `assembly`. Text that arrives together is reported together. */
export async function readStream(response: Response, assembly: Assembly, listener: StreamListener): Promise<void> {
  const decoder = new TextDecoder();
  const isStream = response.headers.get("content-type")?.includes("event-stream");
  if (!isStream || !response.body) {
    assembly.add(await wholeText(response));
    listener.onRead(true);
    listener.onText(assembly.takeNewText());
    return;
  }
  let events = 0;
  let received = 0;
  const parser = createParser({
    onEvent({ event, data }) {
      if (assembly.ended || event === "ping" || event === "keepalive") return;
      events++;
      if (data === "[DONE]") assembly.ended = true;
      else if (data) assembly.add(data);
    },
  });
  const reader = response.body.getReader();
  while (!assembly.ended) {
    const { done, value } = await reader.read();
    const eventsBefore = events;
    parser.feed(done ? "\n\n" : decoder.decode(value, { stream: true }));
    const text = assembly.takeNewText();
    if (text) listener.onText(text);
    if (done) return;
    received += value.byteLength;
    if (received > MAX_STREAM_MB * MIB) throw tooLarge(MAX_STREAM_MB);
    listener.onRead(events > eventsBefore);
  }
  void letGo(reader);
}
