import { createParser } from "eventsource-parser";
import { readWhole } from "../base/body.ts";
import type { Assembly } from "./assembly.ts";
import { ModelError } from "./errors.ts";

/** Far above any model's output limit; a server that sends more is broken. */
const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;

export interface StreamListener {
  /** Bytes arrived. `hadData` is false when they held only keep-alive comments or events. */
  onRead(hadData: boolean): void;
  onText(text: string): void;
}

/** Feeds a response into `assembly`. Text that arrives together is reported together. */
export async function readStream(response: Response, assembly: Assembly, listener: StreamListener): Promise<void> {
  const decoder = new TextDecoder();
  const isStream = response.headers.get("content-type")?.includes("event-stream");
  if (!isStream || !response.body) {
    const whole = await readWhole(response, MAX_RESPONSE_BYTES);
    if (!whole) throw new ModelError("passing", "the response never ended");
    assembly.add(decoder.decode(whole));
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
    if (received > MAX_RESPONSE_BYTES) throw new ModelError("passing", "the response never ended");
    listener.onRead(events > eventsBefore);
  }
}
