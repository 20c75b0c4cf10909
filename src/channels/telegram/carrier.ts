// How each kind of output reaches a chat.
import type { TelegramInlineKeyboardMarkup } from "gramio";
import { SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { formatLocal } from "../../base/time.ts";
import { type Carrier, TryLater, Undeliverable } from "../../engine/delivery/courier.ts";
import type { Card } from "../../engine/tools/approvals.ts";
import type { App } from "../../features/app.ts";
import type { FileData } from "../../store/blobs.ts";
import type { Output } from "../../store/entries.ts";
import type { Outgoing } from "../../store/outbox.ts";
import { CHANNEL, type Target, targetOf } from "./address.ts";
import { type Api, connect, isRefusal, retryAfterMs, statusOf } from "./api.ts";
import { cardKeyboard, commandKeyboard } from "./buttons.ts";
import type { Door } from "./door.ts";
import { render } from "./markdown.ts";
import { telegramIdentity } from "./pairing.ts";
import type { Previews } from "./previews.ts";
import { type Formatted, plain, split } from "./split.ts";
import { type Upload, upload } from "./upload.ts";

const MAX_MESSAGES = 8;
const MAX_CAPTION = 1024;
const OVERFLOW_NOTE = "The rest is too long for Telegram. The whole reply is in the transcript, and in this file.";

/** One request. */
type Part = (to: Target) => Promise<unknown>;

/** Runs `second` if Telegram finds `first` a bad request. */
function orElse(first: Part, second: Part): Part {
  return (to) => first(to).catch((error: unknown) => (isBadRequest(error) ? second(to) : Promise.reject(error)));
}

function isBadRequest(error: unknown): boolean {
  return isRefusal(error) && statusOf(error) !== 403;
}

export class TelegramCarrier implements Carrier {
  readonly channel = CHANNEL;
  readonly roles = ["telegram", "start"] as const;
  readonly #messages: Api;

  constructor(
    private readonly services: Pick<App, "config" | "store">,
    private readonly door: Door,
    private readonly previews: Previews,
  ) {
    this.#messages = connect(services.config, 30 * SECOND);
  }

  async send({ address, output, partsSent }: Outgoing, markSent: (parts: number) => Promise<void>): Promise<void> {
    const target = targetOf(address);
    if (!this.door.admits(target.chat_id)) throw new Undeliverable("that Telegram account is not allowed in");
    const parts = this.#parts(output, target);
    try {
      for (const [index, part] of parts.entries().drop(partsSent)) {
        // A topic can be deleted, and the chat is still there.
        const send = target.message_thread_id ? orElse(part, ({ chat_id }) => part({ chat_id })) : part;
        await this.previews.aside(address, () => send(target));
        if (index < parts.length - 1) await markSent(index + 1);
      }
    } catch (error) {
      const wait = retryAfterMs(error);
      if (wait !== undefined) throw new TryLater(messageOf(error), wait);
      throw isRefusal(error) ? new Undeliverable(messageOf(error)) : error;
    }
  }

  /** The same row always gives the same parts, so that sending can resume after any of them. */
  #parts(output: Output, { chat_id }: Target): Part[] {
    if (output.kind === "file") return this.#fileParts(output);
    if (output.kind === "approval")
      return this.#texts(split(plain(this.#cardText(output, chat_id))), cardKeyboard(output));
    const keyboard = commandKeyboard(this.services.store.db, output.buttons);
    const rendered = output.kind === "reply" ? split(render(output.text)) : [];
    if (rendered.length > MAX_MESSAGES) {
      const shown = [...rendered.slice(0, MAX_MESSAGES - 1), plain(OVERFLOW_NOTE)];
      const whole = async (): Promise<FileData> => ({
        name: "reply.md",
        mime: "text/markdown",
        bytes: Buffer.from(output.text),
      });
      return [...this.#texts(shown, keyboard), this.#upload("document", whole)];
    }
    const texts = rendered.length > 0 ? rendered : split(plain(output.text));
    return this.#texts(texts.length > 0 ? texts : [plain("(The reply was empty.)")], keyboard);
  }

  /** The buttons go under the last part, so a card is approved only below the whole of it. */
  #texts(texts: readonly Formatted[], keyboard?: TelegramInlineKeyboardMarkup): Part[] {
    return texts.map(({ text, entities }, index) => {
      // A link preview would fetch an address that the model chose.
      const link_preview_options = { is_disabled: true };
      const message = { text, link_preview_options, reply_markup: index === texts.length - 1 ? keyboard : undefined };
      const unformatted: Part = (to) => this.#messages.sendMessage({ ...to, ...message });
      if (entities.length === 0) return unformatted;
      return orElse((to) => this.#messages.sendMessage({ ...to, ...message, entities }), unformatted);
    });
  }

  #cardText({ id, code, summary, expires_at }: Card, accountId: number): string {
    const { users } = this.services.store;
    const until = formatLocal(expires_at, users.zone(users.findOrCreate(telegramIdentity(accountId))), "EEE HH:mm");
    return `Approve this?\n\n${summary}\n\nBy ${until}, press a button or send: confirm #${id} ${code}`;
  }

  /** Each try loads the file afresh, since sending a large one uses it up. */
  #upload(as: Upload["as"], load: () => Promise<FileData | undefined>, caption?: string): Part {
    return async (to) => {
      const file = await load();
      if (!file) throw new Undeliverable("the file is gone");
      return upload(this.services.config, { as, to, file, caption });
    };
  }

  #fileParts({ file, photo, caption = "" }: Extract<Output, { kind: "file" }>): Part[] {
    const [attached, apart] =
      caption.length <= MAX_CAPTION ? [caption.toWellFormed() || undefined, ""] : [undefined, caption];
    const sentAs = (as: Upload["as"]): Part =>
      this.#upload(as, () => this.services.store.blobs.load(file.id), attached);
    const why = file.size === 0 ? "it is empty" : "Telegram refused it";
    const apologies = this.#texts(split(plain(`I could not send ${file.name}: ${why}.`)));
    const attempts = [...(photo ? [sentAs("photo")] : []), sentAs("document"), ...apologies];
    return [attempts.reduce(orElse), ...this.#texts(split(plain(apart)))];
  }
}
