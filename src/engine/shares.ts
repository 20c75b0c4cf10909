// How users share what there is only so much of. Nothing that guests hold counts against the owner.
import type { User } from "../store/users.ts";

export interface ShareLimits {
  /** The most for one user. */
  each: number;
  /** The most for all guests together. */
  guests: number;
}

/** What each user holds of one resource. */
export class Share {
  readonly #held = new Map<number, number>();
  #heldByGuests = 0;

  constructor(private readonly limits: ShareLimits) {}

  heldBy({ id }: User): number {
    return this.#held.get(id) ?? 0;
  }

  /** A guest may take more only while they hold less than is left for guests, so a greedy one leaves room for the next. */
  hasRoom(user: User): boolean {
    const { each, guests } = this.limits;
    return this.heldBy(user) < (user.isOwner ? each : Math.min(each, guests - this.#heldByGuests));
  }

  /** A negative amount gives back. */
  add(user: User, amount: number): void {
    this.#held.set(user.id, this.heldBy(user) + amount);
    if (!user.isOwner) this.#heldByGuests += amount;
  }

  /** Holds the amount until the result is disposed of, which must happen once. */
  hold(user: User, amount = 1): Disposable {
    this.add(user, amount);
    return { [Symbol.dispose]: () => this.add(user, -amount) };
  }
}

/** A share of places for work in flight. Work past it waits, in a line for each user. */
export class Places {
  readonly #share: Share;
  readonly #lines = new Map<number, { user: User; waiting: Set<() => void> }>();

  constructor(limits: ShareLimits) {
    this.#share = new Share(limits);
  }

  /** The place is held until it is disposed of, which must happen once. Rejects if the signal aborts during the wait. */
  async take(user: User, signal: AbortSignal): Promise<Disposable> {
    if (this.#share.hasRoom(user)) this.#share.add(user, 1);
    else await this.#wait(user, signal);
    return { [Symbol.dispose]: () => this.#giveBack(user) };
  }

  #wait(user: User, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { waiting } = this.#lines.getOrInsertComputed(user.id, () => ({ user, waiting: new Set() }));
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        waiting.delete(enter);
        reject(signal.reason);
      };
      const enter = (): void => {
        waiting.delete(enter);
        signal.removeEventListener("abort", leave);
        this.#share.add(user, 1);
        resolve();
      };
      waiting.add(enter);
      signal.addEventListener("abort", leave);
    });
  }

  /** Whoever holds least goes first. */
  #giveBack(holder: User): void {
    const share = this.#share;
    share.add(holder, -1);
    const lines = [...this.#lines.values()].sort((a, b) => share.heldBy(a.user) - share.heldBy(b.user));
    for (const { user, waiting } of lines) {
      for (const enter of waiting) {
        if (!share.hasRoom(user)) break;
        enter();
      }
      if (waiting.size === 0) this.#lines.delete(user.id);
    }
  }
}

/** Bun keeps 256 outgoing requests open at once. Guests' calls stop short of that, so the owner's never wait behind them. */
export function placesForCalls(): { model: Places; tool: Places } {
  return { model: new Places({ each: 32, guests: 128 }), tool: new Places({ each: Infinity, guests: 64 }) };
}
