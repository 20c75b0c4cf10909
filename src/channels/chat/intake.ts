// A batch of events, taken in one transaction. By its commit each is done, or held on disk, or was a stranger's.
import { messageOf } from "../../base/errors.ts";
import { typedAnswer } from "../../engine/tools/approvals.ts";
import { isStorageFault, type Tx } from "../../store/db.ts";
import { parseSlash } from "../slash/dispatch.ts";
import { answerIn, commandIn } from "./buttons.ts";
import type { Chat } from "./chat.ts";
import type { Commands } from "./commands.ts";
import type { Door } from "./door.ts";
import type { ChatEvent, Message, Press } from "./events.ts";
import type { Gatherer } from "./gatherer.ts";
import { continues } from "./grouping.ts";
import type { Journal } from "./journal.ts";
import type { Previews } from "./previews.ts";
import { plain } from "./split.ts";

const WRONG_CODE = "That link is wrong, used or expired. Ask for a new one.";
const WELCOME = "You are in. Write to me to talk, or send /help to see my commands.";

type Tell = (text: string) => void;

/** What the sender typed. A caption or a forward is never a command. */
function typedText({ words, author, isCaption }: Message): string {
  return author === undefined && !isCaption ? words : "";
}

function newMessageIn(event: ChatEvent | undefined): Message | undefined {
  return event?.kind === "message" && !event.message.isEdit ? event.message : undefined;
}

export class Intake {
  #lastBatchFailed = false;

  constructor(
    private readonly chat: Chat,
    private readonly journal: Journal,
    private readonly door: Door,
    private readonly gatherer: Gatherer,
    private readonly commands: Commands,
    private readonly previews: Previews,
    private readonly stop: AbortSignal,
  ) {}

  async receive(events: readonly ChatEvent[], cursor?: string): Promise<void> {
    const { store, clock } = this.chat.app;
    // A rollback does not undo a command's slow part, such as a paid summary. So after a failure, first prove that a write works.
    if (this.#lastBatchFailed) await store.db.commit((tx) => this.journal.firstSight(tx, clock.newId()));
    this.#lastBatchFailed = true;
    await store.db.commit((tx) => {
      this.stop.throwIfAborted();
      for (const [index, event] of events.entries()) {
        const next = events.slice(index + 1).find((later) => later.address === event.address && newMessageIn(later));
        this.#route(tx, event, newMessageIn(event) && newMessageIn(next));
      }
      if (cursor !== undefined) this.journal.setCursor(tx, cursor);
      this.journal.forgetOld(tx);
    });
    this.#lastBatchFailed = false;
  }

  /** `next` is the following message at the same address in this batch. */
  #route(tx: Tx, event: ChatEvent, next: Message | undefined): void {
    const { address, speaker, key } = event;
    if (event.isGroup) return this.chat.log("info", "ignored a group", { chat: address });
    if (!this.door.admits(speaker.id)) {
      const tell: Tell = (text) => this.#call(tx, () => this.chat.adapter.send(address, plain(text)));
      this.#orApologise(tell, () => this.#pairs(tx, event, tell) || this.#fromStranger(tx, event, tell));
    } else if (this.journal.firstSight(tx, key)) {
      const tell: Tell = (text) => this.chat.notify(address, text);
      this.#orApologise(tell, () => this.#pairs(tx, event, tell) || this.#fromUser(tx, event, next));
      if (event.position !== undefined) this.journal.setPosition(tx, address, event.position);
    }
  }

  #fromStranger(tx: Tx, event: ChatEvent, tell: Tell): void {
    const refusal = (event.kind === "unreadable" || newMessageIn(event)) && this.door.turnAway(event.speaker);
    if (refusal) tell(refusal);
    if (event.kind === "press") this.#call(tx, () => event.acknowledge("This is a private bot."));
  }

  #fromUser(tx: Tx, event: ChatEvent, next: Message | undefined): void {
    const { address } = event;
    if (event.kind === "message") this.#onMessage(tx, address, event.message, next);
    else if (event.kind === "unreadable")
      this.chat.notify(address, `I cannot read that kind of message. ${event.advice}`);
    else if (event.kind === "press") this.#onPress(tx, address, event);
    else if (event.kind === "unblocked") this.#reopen(address);
    else {
      const sessionId = this.previews.sessionShown(address, event.isFor);
      if (sessionId && this.chat.app.turns.stop(sessionId)) this.chat.notify(address, "Stopped.");
    }
  }

  /** One bad event costs the others nothing. A fault of the disk fails the batch, which the messenger then sends again. */
  #orApologise(tell: Tell, work: () => unknown): void {
    try {
      this.chat.app.store.db.transaction(work);
    } catch (error) {
      if (isStorageFault(error)) throw error;
      tell(this.chat.apology(error));
    }
  }

  /** A request that is worth one try, once the batch is on disk. */
  #call(tx: Tx, request: () => Promise<unknown>): void {
    tx.afterCommit(() => void request().catch((error: unknown) => this.chat.log("debug", messageOf(error))));
  }

  /** Handles the event if it is someone opening a pairing link. */
  #pairs(tx: Tx, event: ChatEvent, tell: Tell): boolean {
    const message = newMessageIn(event);
    const { name, args: code } = (message && parseSlash(typedText(message))) ?? {};
    if (name !== "start" || !code) return false;
    const outcome = this.door.tryCode(code, event.speaker);
    if (outcome === "wrong") tell(WRONG_CODE);
    if (outcome === "paired") {
      this.journal.firstSight(tx, event.key);
      this.chat.notify(event.address, WELCOME);
    }
    return true;
  }

  #onMessage(tx: Tx, address: string, message: Message, next: Message | undefined): void {
    const { commands, gatherer, journal } = this;
    const invocation = parseSlash(typedText(message));
    if (invocation?.name === "start") this.#reopen(address);
    // The next part of a paste can begin with a slash.
    if (invocation && (commands.knows(invocation) || !journal.holdsAny(address))) commands.run(tx, address, invocation);
    else if (typedAnswer(typedText(message))) gatherer.takeNow(address, message);
    else gatherer.take(tx, address, message, next !== undefined && continues(message, next));
  }

  #onPress(tx: Tx, address: string, press: Press): void {
    const { chat } = this;
    const acknowledge = (text?: string): void => this.#call(tx, () => press.acknowledge(text));
    const answer = answerIn(press.data);
    if (!answer) {
      const invocation = parseSlash(commandIn(tx, press.data));
      if (invocation) this.commands.run(tx, address, invocation);
      return acknowledge(invocation ? undefined : "That button no longer works.");
    }
    this.#orApologise(acknowledge, () => {
      const { card, follow } = chat.app.cards.answer(chat.userAt(address), answer, chat.originOf(address));
      chat.notify(address, `${follow ? "Approved" : "Declined"} #${card.id}.`);
      acknowledge();
      this.#call(tx, () => press.removeButtons());
    });
  }

  /** The user has unblocked the bot, or started a new one, so what was refused may now arrive. */
  #reopen(address: string): void {
    this.chat.app.delivery.reopen({ channel: this.chat.messenger.name, address });
  }
}
