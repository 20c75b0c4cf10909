// A poll's updates, taken in one transaction: by its commit each is done, or held on disk, or was a stranger's.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { invalid, messageOf } from "../../base/errors.ts";
import { OUTBOX_TOPIC } from "../../engine/delivery/outputs.ts";
import { typedAnswer } from "../../engine/tools/approvals.ts";
import type { App } from "../../features/app.ts";
import { isStorageFault } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import { parseSlash } from "../slash/dispatch.ts";
import { addressOf, CHANNEL, originOf, targetOf } from "./address.ts";
import { type Api, connect } from "./api.ts";
import { answerIn, commandIn } from "./buttons.ts";
import type { Commands } from "./commands.ts";
import type { Door } from "./door.ts";
import type { Gatherer } from "./gatherer.ts";
import { continues } from "./grouping.ts";
import type { Journal } from "./journal.ts";
import { apology, notify } from "./notices.ts";
import { telegramIdentity } from "./pairing.ts";
import type { Previews } from "./previews.ts";
import { isReadable, isService, otherAuthor, wordsOf } from "./reading.ts";
import { type Message, type Press, placeOf, Update } from "./updates.ts";

const UNREADABLE = "I cannot read that kind of message. Send text, a photo, a file, a voice note or a location";
const WRONG_CODE = "That link is wrong, used or expired. Ask for a new one.";
const WELCOME = "You are in. Write to me to talk, or send /help to see my commands.";

type Arrival = Update & { raw: unknown };
type Tell = (text: string) => void;

interface IntakeParts {
  journal: Journal;
  door: Door;
  gatherer: Gatherer;
  commands: Commands;
  previews: Previews;
}

/** What the sender typed. A caption or a forward is never a command. */
function typedText(message: Message): string {
  return otherAuthor(message) === undefined ? (message.text ?? "") : "";
}

export class Intake {
  readonly #api: Api;
  #lastBatchFailed = false;

  constructor(
    private readonly app: App,
    private readonly parts: IntakeParts,
    private readonly stop: AbortSignal,
  ) {
    this.#api = connect(app.config, 10 * SECOND);
  }

  async receive(batch: readonly unknown[]): Promise<void> {
    const updates = batch.flatMap((raw) => {
      const parsed = v.safeParse(Update, raw);
      if (!parsed.success)
        this.app.log.warn(`Telegram: skipped an update with a bad ${v.getDotPath(parsed.issues[0])}`);
      return parsed.success ? { raw, ...parsed.output } : [];
    });
    const { db } = this.app.store;
    // A command's slow part, such as a paid summary, outlives a rollback. So a batch comes again only once a write works.
    if (this.#lastBatchFailed) await db.commit(() => this.parts.journal.writeSomething());
    this.#lastBatchFailed = true;
    await db.commit(() => {
      this.stop.throwIfAborted();
      for (const [index, update] of updates.entries()) {
        const chatId = update.message?.chat.id;
        const next = updates.find(({ message }, later) => later > index && message?.chat.id === chatId)?.message;
        this.#route(update, next);
      }
      this.parts.journal.forgetOld();
    });
    this.#lastBatchFailed = false;
  }

  /** `next` is the chat's next message in this batch. */
  #route(update: Arrival, next: Message | undefined): void {
    const { door, journal } = this.parts;
    const place = placeOf(update);
    if (place?.chat.type !== "private")
      return this.app.log.info("Telegram: ignored a group or an unknown kind of update", { chat: place?.chat.id });
    const address = addressOf(place);
    if (!door.admits(place.chat.id)) {
      const tell = (text: string): void => this.#call((api) => api.sendMessage({ ...targetOf(address), text }));
      this.#orApologise(tell, () => this.#fromStranger(update, tell));
    } else if (journal.firstSight(update.raw)) {
      const tell = (text: string): void => notify(this.app, address, text);
      this.#orApologise(tell, () => this.#pairs(update, tell) || this.#fromUser(update, address, next));
    }
  }

  #fromStranger(update: Arrival, tell: Tell): void {
    if (this.#pairs(update, tell)) return;
    const refusal = update.message?.from && this.parts.door.turnAway(update.message.from);
    if (refusal) tell(refusal);
    if (update.callback_query) this.#toast(update.callback_query, "This is a private bot.");
  }

  #fromUser(update: Update, address: string, next: Message | undefined): void {
    const { callback_query: press, my_chat_member: membership, stopped_message_generation: stopped } = update;
    const message = update.message ?? update.edited_message;
    const user = (): User => this.app.store.users.findOrCreate(telegramIdentity(targetOf(address).chat_id));
    if (message) this.#onMessage(user(), message, next);
    else if (press) this.#onPress(user(), address, press);
    else if (stopped) this.#onStop(address, stopped.draft_id);
    else if (membership?.new_chat_member.status === "member") this.#reopen(address);
  }

  /** One bad update costs the others nothing. A fault of the disk fails the batch, which Telegram then sends again. */
  #orApologise(tell: Tell, work: () => unknown): void {
    try {
      this.app.store.db.transaction(work);
    } catch (error) {
      if (isStorageFault(error)) throw error;
      tell(apology(error, this.app.log));
    }
  }

  /** A request that is worth one try, once the batch is on disk. */
  #call(request: (api: Api) => Promise<unknown>): void {
    this.app.store.db.afterCommit(() => {
      request(this.#api).catch((error: unknown) => this.app.log.debug(`Telegram: ${messageOf(error)}`));
    });
  }

  #toast({ id }: Press, text?: string): void {
    this.#call((api) => api.answerCallbackQuery({ callback_query_id: id, text }));
  }

  /** Handles the update if it is someone opening a pairing link. */
  #pairs({ message, raw }: Arrival, tell: Tell): boolean {
    const { name, args: code } = (message && parseSlash(typedText(message))) ?? {};
    if (name !== "start" || !code || !message?.from) return false;
    const outcome = this.parts.door.tryCode(code, message.from);
    if (outcome === "wrong") tell(WRONG_CODE);
    if (outcome === "paired") {
      this.parts.journal.firstSight(raw);
      notify(this.app, addressOf(message), WELCOME);
    }
    return true;
  }

  #onMessage(user: User, message: Message, next: Message | undefined): void {
    const { commands, gatherer, journal } = this.parts;
    const address = addressOf(message);
    // A live location is edited every few seconds.
    if (isService(message) || (message.edit_date !== undefined && wordsOf(message) === "")) return;
    if (!isReadable(message)) throw invalid(UNREADABLE);
    const invocation = parseSlash(typedText(message));
    if (invocation?.name === "start") this.#reopen(address);
    // The next part of a paste can begin with a slash.
    if (invocation && (commands.knows(invocation) || !journal.holdsAny(address)))
      commands.run(user, address, invocation);
    else if (typedAnswer(typedText(message))) gatherer.takeNow(user, message);
    else gatherer.take(user, message, next !== undefined && continues(message, next));
  }

  #onPress(user: User, address: string, press: Press): void {
    const answer = answerIn(press.data);
    if (!answer) {
      const invocation = parseSlash(commandIn(this.app.store.db, press.data));
      if (invocation) this.parts.commands.run(user, address, invocation);
      return this.#toast(press, invocation ? undefined : "That button no longer works.");
    }
    this.#orApologise(
      (text) => this.#toast(press, text),
      () => {
        const { card, follow } = this.app.cards.answer(user, answer, originOf(address));
        const { chat, message_id } = press.message ?? {};
        notify(this.app, address, `${follow ? "Approved" : "Declined"} #${card.id}.`);
        this.#toast(press);
        if (chat?.id === press.from.id)
          this.#call((api) =>
            api.editMessageReplyMarkup({ chat_id: chat.id, message_id, reply_markup: { inline_keyboard: [] } }),
          );
      },
    );
  }

  #onStop(address: string, draftId: number): void {
    const sessionId = this.parts.previews.sessionOfDraft(address, draftId);
    if (sessionId && this.app.turns.stop(sessionId)) notify(this.app, address, "Stopped.");
  }

  /** The user has unblocked the bot, or started a new one, so what was refused may now arrive. */
  #reopen(address: string): void {
    const to = { channel: CHANNEL, address };
    this.app.store.outbox.unpark(to);
    this.app.peers.wake(OUTBOX_TOPIC, to);
  }
}
