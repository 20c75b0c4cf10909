// A batch of events, taken in one transaction. By its commit each is done, or held on disk, or was a stranger's.
import { messageOf } from "../../base/errors.ts";
import { typedAnswer } from "../../engine/tools/approvals.ts";
import { isStorageFault, type Tx } from "../../store/db.ts";
import { type Invocation, parseSlash } from "../slash/dispatch.ts";
import { answerIn, commandIn, runStoppedBy } from "./buttons.ts";
import type { Chat } from "./chat.ts";
import type { Commands } from "./commands.ts";
import type { Door } from "./door.ts";
import type { ChatEvent, Message, Press } from "./events.ts";
import type { Gatherer } from "./gatherer.ts";
import { continues } from "./grouping.ts";
import { GROUP_WELCOME } from "./groups.ts";
import type { Journal } from "./journal.ts";
import { forgetOldTalk, overhear } from "./overheard.ts";
import { codeIn } from "./pairing.ts";
import type { Previews } from "./previews.ts";
import { plain } from "./split.ts";

const WRONG_CODE = "That link or code is wrong, used or expired. Ask for a new one.";
const EXPOSED_CODE = "The whole group could read that code, so I have cancelled it. Send a new one to me alone.";
const WELCOME = "You are in. Write to me to talk, or send /help to see my commands.";
const PRIVATE = "This is a private bot.";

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
      forgetOldTalk(tx, clock.now());
      for (const [index, event] of events.entries()) {
        const next = events.slice(index + 1).find((later) => later.address === event.address && newMessageIn(later));
        this.#route(
          tx,
          event,
          next?.speaker.id === event.speaker.id ? newMessageIn(event) && newMessageIn(next) : undefined,
        );
      }
      if (cursor !== undefined) this.journal.setCursor(tx, cursor);
      this.journal.forgetOld(tx);
    });
    this.#lastBatchFailed = false;
  }

  /** `next` is the following message at the same address in this batch, if the same person sent it. */
  #route(tx: Tx, event: ChatEvent, next: Message | undefined): void {
    const { address, speaker, key, isGroup, position } = event;
    const isIn = (): boolean => (isGroup ? this.door.groups.has(address) : this.door.admits(speaker.id));
    if (!isIn()) {
      const tell: Tell = (text) => this.#sayOnce(tx, address, text);
      const turnAway = (): void => (isGroup ? this.#fromOutside(tx, event, tell) : this.#fromStranger(tx, event, tell));
      this.#orApologise(tell, () => this.#takesCode(tx, event, tell) || turnAway());
    } else if (this.journal.firstSight(tx, key)) {
      const tell: Tell = (text) => this.chat.notify(address, text);
      const take = (): void => (isGroup ? this.#fromGroup(tx, event, next) : this.#fromUser(tx, event, next));
      this.#orApologise(tell, () => this.#takesCode(tx, event, tell) || take());
    } else return;
    // The event itself may have let its chat in, or out.
    if (position !== undefined && isIn()) this.journal.setPosition(tx, address, position);
  }

  #fromStranger(tx: Tx, event: ChatEvent, tell: Tell): void {
    const refusal = (event.kind === "unreadable" || newMessageIn(event)) && this.door.turnAway(event.speaker);
    if (refusal) tell(refusal);
    if (event.kind === "press") this.#call(tx, () => event.acknowledge(PRIVATE));
  }

  /** In a group that is not admitted, only the owner's `/allow` does anything. */
  #fromOutside(tx: Tx, event: ChatEvent, tell: Tell): void {
    const { address, speaker, key } = event;
    const message = newMessageIn(event);
    const isAllow = this.#commandIn(event)?.name === "allow";
    if (event.kind === "press") this.#call(tx, () => event.acknowledge(PRIVATE));
    else if (isAllow && this.door.isOwner(speaker.id)) {
      if (!this.journal.firstSight(tx, key)) return;
      this.door.groups.admit(tx, event);
      this.chat.notify(address, GROUP_WELCOME);
    } else {
      const advice = this.door.turnGroupAway(address, speaker, isAllow || message?.isForBot === true);
      if (advice) tell(advice);
    }
  }

  #fromGroup(tx: Tx, event: ChatEvent, next: Message | undefined): void {
    const { address, speaker } = event;
    const mayAct = this.door.admits(speaker.id);
    if (event.kind === "moved") this.door.groups.move(tx, address, event.to);
    else if (event.kind === "message" && !(mayAct && this.#isForBot(event, event.message)))
      overhear(tx, this.chat, address, speaker, event.message);
    else if (event.kind === "press" && !mayAct) this.#call(tx, () => event.acknowledge(PRIVATE));
    else if (this.#commandIn(event)?.name === "leave" && this.door.isOwner(speaker.id)) {
      this.door.groups.remove(tx, address);
      this.#sayOnce(tx, address, "I no longer listen here, and have deleted what I kept of this group.");
    } else if (mayAct && event.kind !== "unreadable") this.#fromUser(tx, event, next);
  }

  /** Only the first part of an album or a paste has the mention. */
  #isForBot(event: ChatEvent, message: Message): boolean {
    if (message.isForBot || this.#commandIn(event) || typedAnswer(typedText(message))) return true;
    const last = this.journal.held(event.address).at(-1);
    return last?.speaker?.id === event.speaker.id && continues(last.message, message);
  }

  /** A group may have other bots, so there a command must name this one, or be one of its own and name no other. */
  #commandIn(event: ChatEvent): Invocation | undefined {
    if (event.kind !== "message") return undefined;
    const text = typedText(event.message);
    const invocation = this.commands.parse(text);
    if (!invocation || !event.isGroup || event.message.isForBot) return invocation;
    return this.commands.knows(invocation) && !/^\s*\S+@/.test(text) ? invocation : undefined;
  }

  #fromUser(tx: Tx, event: ChatEvent, next: Message | undefined): void {
    const { address } = event;
    if (event.kind === "message") this.#onMessage(tx, event, event.message, next);
    else if (event.kind === "unreadable")
      this.chat.notify(address, `I cannot read that kind of message. ${event.advice}`);
    else if (event.kind === "press") this.#onPress(tx, address, event);
    else if (event.kind === "unblocked") this.#reopen(address);
    else if (event.kind === "stop") this.#onStop(address, event.isFor);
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

  /** For a chat that is not let in, and so has no outbox. */
  #sayOnce(tx: Tx, address: string, text: string): void {
    this.#call(tx, () => this.chat.adapter.send(address, plain(this.commands.spell(text))));
  }

  /** Handles the event if it is someone opening a pairing link, or typing its code. */
  #takesCode(tx: Tx, event: ChatEvent, tell: Tell): boolean {
    const message = newMessageIn(event);
    const text = message ? typedText(message) : "";
    const invocation = this.commands.parse(text);
    const code = invocation?.name === "start" ? invocation.args : codeIn(text);
    if (!code) return false;
    if (event.isGroup) {
      const wasGood = this.door.cancelCode(code);
      if (wasGood) tell(EXPOSED_CODE);
      return wasGood;
    }
    const outcome = this.door.tryCode(code, event.speaker);
    if (outcome === "paired") {
      this.journal.firstSight(tx, event.key);
      this.chat.notify(event.address, WELCOME);
      return true;
    }
    // What a user writes may only look like a code.
    if (!invocation && this.door.admits(event.speaker.id)) return false;
    if (outcome === "wrong") tell(WRONG_CODE);
    return true;
  }

  #onMessage(tx: Tx, event: ChatEvent, message: Message, next: Message | undefined): void {
    const { commands, gatherer, journal } = this;
    const { address } = event;
    this.chat.enter(tx, event);
    const invocation = this.#commandIn(event);
    const said = { message, speaker: event.isGroup ? event.speaker : undefined };
    if (invocation?.name === "start") this.#reopen(address);
    // The next part of a paste can begin with a slash.
    if (invocation && (commands.knows(invocation) || !journal.holdsAny(address))) commands.run(tx, address, invocation);
    else if (typedAnswer(typedText(message))) gatherer.confirm(address, message);
    else gatherer.take(tx, address, said, next !== undefined && continues(message, next));
  }

  #onPress(tx: Tx, address: string, press: Press): void {
    const { chat } = this;
    const acknowledge = (text?: string): void => this.#call(tx, () => press.acknowledge(text));
    const stopped = runStoppedBy(press.data);
    if (stopped)
      return acknowledge(this.#onStop(address, (runId) => runId === stopped) ? undefined : "That turn is over.");
    const answer = answerIn(press.data);
    if (!answer) {
      const invocation = parseSlash(commandIn(tx, press.data));
      if (invocation) this.commands.run(tx, address, invocation);
      return acknowledge(invocation ? undefined : "That button no longer works.");
    }
    this.#orApologise(acknowledge, () => {
      chat.app.cards.answer(chat.userAt(address), answer, chat.originOf(address));
      acknowledge();
    });
  }

  #onStop(address: string, isFor: (runId: string) => boolean): boolean {
    const sessionId = this.previews.sessionShown(address, isFor);
    const wasRunning = sessionId !== undefined && this.chat.app.turns.stop(sessionId);
    if (wasRunning) this.chat.notify(address, "Stopped.");
    return wasRunning;
  }

  /** The user has unblocked the bot, or started a new one, so what was refused may now arrive. */
  #reopen(address: string): void {
    this.chat.app.delivery.reopen({ channel: this.chat.messenger.name, address });
  }
}
