// How each kind of output reaches a chat.
import { messageOf } from "../../base/errors.ts";
import { type Carrier, TryLater, Undeliverable } from "../../engine/delivery/courier.ts";
import type { Output } from "../../store/entries.ts";
import type { Outgoing } from "../../store/outbox.ts";
import { chatOf } from "./address.ts";
import { commandKeys, type Key } from "./buttons.ts";
import { cardParts } from "./cards.ts";
import type { Chat } from "./chat.ts";
import type { Commands } from "./commands.ts";
import type { Door } from "./door.ts";
import { hasStatus, isRefusal, retryAfterMs } from "./errors.ts";
import type { Part } from "./messenger.ts";
import type { Previews } from "./previews.ts";
import { type Formatted, plain, split } from "./split.ts";

const MAX_MESSAGES = 8;
const KEY_LENGTH = 25;

/** Runs `second` if the messenger finds `first` malformed or too large. */
function orElse(first: Part, second: Part): Part {
  return (to, sending) =>
    first(to, sending).catch((error: unknown) =>
      hasStatus(error, 400, 413) ? second(to, sending) : Promise.reject(error),
    );
}

export class ChatCarrier implements Carrier {
  readonly channel: string;
  /** The addresses at which the last try is known to have arrived. At any other, a failure or a kill may hide one. */
  readonly #settled = new Set<string>();

  constructor(
    private readonly chat: Chat,
    private readonly door: Door,
    private readonly previews: Previews,
    private readonly commands: Commands,
  ) {
    this.channel = chat.messenger.name;
  }

  async send(
    { id, address, output, partsSent, createdAt }: Outgoing,
    markSent: (parts: number) => Promise<void>,
  ): Promise<void> {
    const whole = chatOf(address);
    if (!this.door.reaches(address))
      throw new Undeliverable(`that ${this.chat.messenger.title} chat is not allowed in`);
    const parts = this.#parts(output, address);
    try {
      for (const [index, part] of parts.entries().drop(partsSent)) {
        // A topic can be deleted, and the chat is still there.
        const send = address === whole ? part : orElse(part, (_to, sending) => part(whole, sending));
        // A restored database gives out its ids again, so the time is part of the key.
        const key = Bun.SHA256.hash(`${createdAt} ${id} ${index}`, "base64url").slice(0, KEY_LENGTH);
        const sending = { key, isRepeat: !this.#settled.delete(address), since: createdAt };
        await this.previews.aside(address, () => send(address, sending));
        this.#settled.add(address);
        if (index < parts.length - 1) await markSent(index + 1);
      }
    } catch (error) {
      const wait = retryAfterMs(error);
      if (wait !== undefined) throw new TryLater(messageOf(error), wait);
      throw isRefusal(error) ? new Undeliverable(messageOf(error)) : error;
    }
  }

  /** The same row always gives the same parts, so that sending can resume after any of them. */
  #parts(output: Output, address: string): Part[] {
    if (output.kind === "file") return this.#fileParts(output);
    if (output.kind === "approval") return cardParts(this.chat, output, address);
    const { app, adapter, messenger } = this.chat;
    const { room, buttons, buttonDataBytes } = adapter.limits;
    const keys = commandKeys(app.store.db, output.buttons?.slice(0, buttons) ?? [], buttonDataBytes);
    const rendered = output.kind === "reply" ? split(adapter.render(output.text), room) : [];
    if (rendered.length > MAX_MESSAGES) {
      const note = `The rest is too long for ${messenger.title}. The whole reply is in the transcript, and in this file.`;
      const file = { name: "reply.md", mime: "text/markdown", bytes: Buffer.from(output.text) };
      const shown = this.#texts([...rendered.slice(0, MAX_MESSAGES - 1), plain(note)], keys);
      return [...shown, (to, sending) => adapter.sendFile(to, file, { asPhoto: false, sending })];
    }
    const texts = rendered.length > 0 ? rendered : this.#plain(this.commands.spell(output.text));
    return this.#texts(texts.length > 0 ? texts : [plain("(The reply was empty.)")], keys);
  }

  #plain(text: string): Formatted[] {
    return split(plain(text), this.chat.adapter.limits.room);
  }

  /** The buttons go under the last part. */
  #texts(texts: readonly Formatted[], keys?: Key[][]): Part[] {
    return texts.map((text, index) => {
      const under = index === texts.length - 1 ? keys : undefined;
      const styled: Part = (to, sending) => this.chat.adapter.send(to, text, under, sending);
      const unstyled: Part = (to, sending) => this.chat.adapter.send(to, plain(text.text), under, sending);
      return text.entities.length === 0 ? styled : orElse(styled, unstyled);
    });
  }

  #fileParts({ file, photo, caption = "" }: Extract<Output, { kind: "file" }>): Part[] {
    const { app, adapter, messenger } = this.chat;
    const [attached, apart] =
      caption.length <= adapter.limits.caption ? [caption.toWellFormed() || undefined, ""] : [undefined, caption];
    const upload = (asPhoto: boolean): Part => {
      return async (to, sending) => {
        const data = app.store.blobs.read(file.id);
        if (!data) throw new Undeliverable("the file is gone");
        return adapter.sendFile(to, data, { asPhoto, caption: attached, sending });
      };
    };
    const why = file.size === 0 ? "it is empty" : `${messenger.title} refused it`;
    const apologies = this.#texts(this.#plain(`I could not send ${file.name}: ${why}.`));
    const attempts = [...(photo ? [upload(true)] : []), upload(false), ...apologies];
    return [attempts.reduce(orElse), ...this.#texts(this.#plain(apart))];
  }
}
