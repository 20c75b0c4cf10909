// Who may talk to the bot. What it knows of strangers stays in memory, so they leave nothing on disk.
import { DAY, HOUR } from "../../base/clock.ts";
import { chatOf } from "./address.ts";
import type { Chat } from "./chat.ts";
import type { Account } from "./events.ts";
import { Groups } from "./groups.ts";
import { Pairing } from "./pairing.ts";

const MAX_GUESSES = 5;
const MAX_REMEMBERED = 10_000;

/** Counts each account's events in a window that opens with its first. */
class Tally {
  readonly #counts = new Map<string, { count: number; since: number }>();

  constructor(private readonly windowMs: number) {}

  add(accountId: string, now: number): number {
    if (this.#counts.size >= MAX_REMEMBERED) this.#counts.clear();
    const earlier = this.#counts.get(accountId);
    const entry = earlier && now - earlier.since < this.windowMs ? earlier : { count: 0, since: now };
    this.#counts.set(accountId, entry);
    return ++entry.count;
  }
}

export class Door {
  readonly groups: Groups;
  readonly #pairing: Pairing;
  readonly #visits = new Tally(DAY);
  readonly #guesses = new Tally(HOUR);
  readonly #listed: readonly string[];

  constructor(private readonly chat: Chat) {
    this.groups = new Groups(chat);
    this.#pairing = new Pairing(chat.app.store, chat.app.clock);
    this.#listed = chat.app.config[chat.messenger.allowlist];
  }

  get admitsNobody(): boolean {
    return this.#listed.length === 0 && this.#pairing.accounts(this.chat.messenger.name).length === 0;
  }

  admits(accountId: string): boolean {
    const isListed = this.#listed.includes("*") || this.#listed.includes(accountId);
    return isListed || this.#pairing.has(this.chat.messenger.name, accountId);
  }

  isOwner(accountId: string): boolean {
    const user = this.chat.app.store.users.find({ transport: this.chat.messenger.name, externalId: accountId });
    return user?.isOwner === true && this.admits(accountId);
  }

  /** Whether the chat of this address, a person's or a group's, is let in. */
  reaches(address: string): boolean {
    return this.admits(chatOf(address)) || this.groups.has(address);
  }

  /** What to say in a group that is not admitted: something only if a person who is let in has asked. */
  turnGroupAway(address: string, speaker: Account, wasAsked: boolean): string | undefined {
    const chat = chatOf(address);
    if (this.#visits.add(chat, this.chat.app.clock.now()) === 1) this.chat.log("info", "ignored a group", { chat });
    if (wasAsked && this.admits(speaker.id)) return "I answer in this group once my owner has sent /allow here.";
    return undefined;
  }

  /** False if it was no good anyway. */
  cancelCode(code: string): boolean {
    return this.#pairing.cancel(code);
  }

  /** What to tell a stranger: something once a day, and otherwise nothing. */
  turnAway({ id }: Account): string | undefined {
    if (this.#visits.add(id, this.chat.app.clock.now()) > 1) return undefined;
    this.chat.log("info", "turned a stranger away", { account: id });
    const { link, title } = this.chat.messenger;
    return `This is a private bot. To use it, ask its owner for a ${link ? "link" : "code"}. Your ${title} id is ${id}.`;
  }

  /** Past the limit, a code is not even looked at. */
  tryCode(code: string, account: Account): "paired" | "wrong" | "too_many" {
    if (this.#guesses.add(account.id, this.chat.app.clock.now()) > MAX_GUESSES) return "too_many";
    const user = this.#pairing.redeem(code, this.chat.messenger.name, account);
    if (user) this.chat.log("info", "paired an account", { account: account.id, user: user.id });
    return user ? "paired" : "wrong";
  }
}
