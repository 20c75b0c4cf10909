// A request as JSON. Its conversation grows at its end, so what was encoded for one request serves the next.
import type { Reasoning } from "../store/entries.ts";
import type { Protocol, WireRequest } from "./protocol.ts";
import type { AssistantMessage, Image, Message } from "./provider.ts";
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

export function dataUrl({ mime, bytes }: Image): string {
  return `data:${mime};base64,${bytes.toBase64()}`;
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

  /** Takes in each exchange that `messages` has beyond those kept. */
  extendTo(messages: readonly Message[], jsonOf: (exchange: readonly Message[]) => string): void {
    for (let index = this.messages.length; index < messages.length; index++) {
      const message = messages[index];
      // An image is large, and is shown only during its own turn.
      if (message?.role === "user" && message.images) break;
      if (message?.role !== "assistant") continue;
      const exchange = messages.slice(this.messages.length, index + 1);
      this.#add(exchange, jsonOf(exchange));
    }
  }

  #add(exchange: readonly Message[], json: string): void {
    const { bytes } = this;
    const length = bytes.length + Buffer.byteLength(json);
    if (length > this.#buffer.length) this.#buffer = Buffer.concat([bytes], Math.ceil(length * 1.5));
    this.#buffer.write(json, bytes.length);
    for (const message of exchange) this.messages.push(message);
    this.#ends.push({ messages: this.messages.length, bytes: length });
  }
}

/** A protocol's request, in three parts. Beside their own input, the last two may depend only on the model and the quirks. */
interface RequestParts {
  /** The fields that are encoded anew each time. */
  optionsOf(request: WireRequest, recipient: Recipient): object;
  /** The fields for the tools and the system prompt. The last is the list that the conversation's items go on with. */
  prefixOf(request: WireRequest): object;
  /** Is given messages whose roles take turns, and never only some of one reply's results. */
  itemsOf(messages: readonly Message[], recipient: Recipient, request: WireRequest): readonly object[];
}

export function requestEncoder(provider: string, protocol: string, parts: RequestParts): Protocol["encode"] {
  /** By a conversation's first message, so that an entry lasts as long as its caller holds that conversation. */
  const histories = new WeakMap<Message, Encoded>();
  /** Nearly every request has the tools and system prompt of the one before. */
  let prefix: { inputs: unknown[]; bytes: Uint8Array } = { inputs: [], bytes: new Uint8Array() };
  return (request) => {
    const { model, system, tools, messages, quirks } = request;
    const recipient = { provider, protocol, model };
    const variant = `${model} ${quirks.join()}`;
    const inputs = [variant, system, ...tools];
    if (inputs.length !== prefix.inputs.length || inputs.some((input, index) => input !== prefix.inputs[index]))
      prefix = { inputs, bytes: Buffer.from(`,${JSON.stringify(parts.prefixOf(request)).slice(1, -"]}".length)}`) };

    const jsonOf = (some: readonly Message[]): string => {
      if (some.length === 0) return "";
      const opensList = history.messages.length === 0 && prefix.bytes.at(-1) === "[".charCodeAt(0);
      return (opensList ? "" : ",") + JSON.stringify(parts.itemsOf(takingTurns(some), recipient, request)).slice(1, -1);
    };
    const [first] = messages;
    const known = first && histories.get(first);
    const history = known?.variant === variant ? known : new Encoded(variant);
    if (first) histories.set(first, history);
    history.rewindTo(messages);
    history.extendTo(messages, jsonOf);
    const options = JSON.stringify(parts.optionsOf(request, recipient)).slice(0, -1);
    return new Blob([options, prefix.bytes, history.bytes, jsonOf(messages.slice(history.messages.length)), "]}"]);
  };
}
