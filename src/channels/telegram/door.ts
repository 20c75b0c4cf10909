// Who may talk to the bot. What it knows of strangers stays in memory, so they leave nothing on disk.
import { DAY, HOUR } from "../../base/clock.ts";
import type { App } from "../../features/app.ts";
import { isListed, Pairing } from "./pairing.ts";
import type { Account } from "./updates.ts";

const MAX_GUESSES = 5;
const MAX_REMEMBERED = 10_000;

/** Counts each account's events in a window that opens with its first. */
class Tally {
  readonly #counts = new Map<number, { count: number; since: number }>();

  constructor(private readonly windowMs: number) {}

  add(accountId: number, now: number): number {
    if (this.#counts.size >= MAX_REMEMBERED) this.#counts.clear();
    const earlier = this.#counts.get(accountId);
    const entry = earlier && now - earlier.since < this.windowMs ? earlier : { count: 0, since: now };
    this.#counts.set(accountId, entry);
    return ++entry.count;
  }
}

export class Door {
  readonly #pairing: Pairing;
  readonly #visits = new Tally(DAY);
  readonly #guesses = new Tally(HOUR);

  constructor(private readonly services: Pick<App, "config" | "clock" | "store" | "log">) {
    this.#pairing = new Pairing(services.store, services.clock);
  }

  get admitsNobody(): boolean {
    return this.services.config.ATHENA_TELEGRAM_USERS.length === 0 && this.#pairing.accounts().length === 0;
  }

  admits(accountId: number): boolean {
    return isListed(this.services.config.ATHENA_TELEGRAM_USERS, accountId) || this.#pairing.has(accountId);
  }

  /** What to tell a stranger: something once a day, and otherwise nothing. */
  turnAway({ id }: Account): string | undefined {
    if (this.#visits.add(id, this.services.clock.now()) > 1) return undefined;
    this.services.log.info("Telegram: turned a stranger away", { account: id });
    return `This is a private bot. To use it, ask its owner for a link. Your Telegram id is ${id}.`;
  }

  /** Past the limit, a code is not even looked at. */
  tryCode(code: string, account: Account): "paired" | "wrong" | "too_many" {
    if (this.#guesses.add(account.id, this.services.clock.now()) > MAX_GUESSES) return "too_many";
    const user = this.#pairing.redeem(code, account);
    if (user) this.services.log.info("Telegram: paired an account", { account: account.id, user: user.id });
    return user ? "paired" : "wrong";
  }
}
