// A conversation as JSON. It grows at its end, so what was encoded for one request serves the next.
import type { Reasoning } from "../store/entries.ts";
import type { AssistantMessage, Message } from "./provider.ts";
import { takingTurns } from "./turns.ts";

/** Who a request goes to. */
export type Recipient = Omit<Reasoning, "details">;

/** What the recipient itself asked to have back with this message. Anyone else's would be refused, or misread. */
export function detailsFor(
  { provider, protocol, model }: Recipient,
  { reasoning }: AssistantMessage,
): Reasoning["details"] {
  const isOwn =
    reasoning?.provider === provider && reasoning.protocol === protocol && (reasoning.model ?? model) === model;
  return isOwn ? reasoning.details : [];
}

/** A call's id as a server takes it: unchanged if it fits, or else nine letters and digits, which all of them take. */
export function fittingId(id: string, fits: RegExp): string {
  return fits.test(id) ? id : Bun.hash(id).toString(36).padStart(9, "0").slice(-9);
}

/** A conversation up to its last reply, as messages and as the JSON that they became. */
class Encoded {
  readonly messages: Message[] = [];
  /** After each reply, how many messages and bytes there are. */
  readonly #ends: Array<{ messages: number; bytes: number }> = [];
  #buffer = Buffer.allocUnsafe(0);

  constructor(readonly variant: string) {}

  get bytes(): Uint8Array {
    return this.#buffer.subarray(0, this.#ends.at(-1)?.bytes ?? 0);
  }

  /** Keeps only the exchanges with which `messages` still begins. */
  rewindTo(messages: readonly Message[]): void {
    let same = 0;
    while (same < this.messages.length && this.messages[same] === messages[same]) same++;
    this.#ends.length = this.#ends.findLastIndex((end) => end.messages <= same) + 1;
    this.messages.length = this.#ends.at(-1)?.messages ?? 0;
  }

  add(exchange: readonly Message[], json: string): void {
    const { bytes } = this;
    const length = bytes.length + Buffer.byteLength(json);
    if (length > this.#buffer.length) this.#buffer = Buffer.concat([bytes], Math.ceil(length * 1.5));
    this.#buffer.write(json, bytes.length);
    for (const message of exchange) this.messages.push(message);
    this.#ends.push({ messages: this.messages.length, bytes: length });
  }
}

export class Histories {
  /** By a conversation's first message, so that an entry lasts as long as its caller holds that conversation. */
  readonly #encoded = new WeakMap<Message, Encoded>();

  /**
   * The items of a JSON list, each after a comma. `itemsOf` is given messages whose roles take turns, and never only
   * some of one reply's results. `variant` names all else that its output depends on.
   */
  encode(
    messages: readonly Message[],
    variant: string,
    itemsOf: (exchange: readonly Message[]) => readonly object[],
  ): [earlier: Uint8Array, latest: string] {
    const jsonOf = (some: readonly Message[]): string =>
      some.length === 0 ? "" : `,${JSON.stringify(itemsOf(takingTurns(some))).slice(1, -1)}`;
    const [first] = messages;
    let encoded = first && this.#encoded.get(first);
    if (encoded?.variant !== variant) encoded = new Encoded(variant);
    if (first) this.#encoded.set(first, encoded);
    encoded.rewindTo(messages);
    for (let index = encoded.messages.length; index < messages.length; index++) {
      const message = messages[index];
      // An image is large, and is shown only during its own turn.
      if (message?.role === "user" && message.images) break;
      if (message?.role !== "assistant") continue;
      const exchange = messages.slice(encoded.messages.length, index + 1);
      encoded.add(exchange, jsonOf(exchange));
    }
    return [encoded.bytes, jsonOf(messages.slice(encoded.messages.length))];
  }
}

/** What `encode` gave, for a list in which nothing comes before it. */
export function withoutFirstComma([earlier, latest]: [Uint8Array, string]): [Uint8Array, string] {
  return earlier.length > 0 ? [earlier.subarray(1), latest] : [earlier, latest.slice(1)];
}

/** Keeps the last value that was made. Nearly every request has the tools and system prompt of the one before. */
export class LastEncoded {
  #inputs: readonly unknown[] = [];
  #bytes = new Uint8Array();

  of(inputs: readonly unknown[], encode: () => string): Uint8Array {
    if (inputs.length !== this.#inputs.length || inputs.some((input, index) => input !== this.#inputs[index])) {
      this.#inputs = inputs;
      this.#bytes = Buffer.from(encode());
    }
    return this.#bytes;
  }
}
