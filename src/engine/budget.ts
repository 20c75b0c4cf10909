import { AthenaError } from "../base/errors.ts";
import { dollars } from "../base/text.ts";
import type { Config } from "../config.ts";
import type { Tx } from "../store/db.ts";
import type { Store } from "../store/index.ts";
import type { User } from "../store/users.ts";

const WARN_AT = 0.8;
const CENT = 0.01;
const TOTAL_IN_DAILY_BUDGETS = 4;
const DAILY_SETTING = "daily_usd";

export interface Allowance {
  spent: number;
  limit: number;
}

export interface Expense {
  /** `model`, `compaction`, `voice`, `search`, `claude_code`, `check`. */
  kind: string;
  model: string;
  tokens?: number;
  /** What the provider reported, if it did. */
  costUsd: number | null;
  /** What is charged otherwise. */
  estimatedUsd?: number;
}

export interface Standing {
  user: Allowance;
  all: Allowance;
  /** The part of `all` that binds this user. A guest's is the guests' together. */
  shared: Allowance;
}

export class OverBudget extends AthenaError {
  constructor(refusal: string) {
    super("limit", refusal);
  }
}

function sharers({ isOwner }: User): string {
  return isOwner ? "all users" : "all guests";
}

/** The cap on what is spent in any 24 hours, for each user and for all together. */
export class Budget {
  /** By user, the dollars left before a warning at the last look, less their charges since. It spares most turns a query. */
  readonly #untilWarning = new Map<number, number>();

  constructor(
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  /** A daily budget, or half the total if that is less, is kept for the owner, however far guests' calls in flight overshoot. */
  standing(user: User): Standing {
    const limit = Number(this.store.settings.get(DAILY_SETTING) ?? this.config.ATHENA_DAILY_USD);
    const total = this.config.ATHENA_TOTAL_DAILY_USD ?? limit * TOTAL_IN_DAILY_BUDGETS;
    const kept = Math.min(limit, total / 2);
    const spent = this.store.spend.lastDay(user.id);
    const byGuests = spent.all - spent.owner;
    const shared = user.isOwner
      ? { spent: spent.owner + Math.min(byGuests, total - kept), limit: total }
      : { spent: byGuests, limit: Math.max(0, total - Math.max(spent.owner, kept)) };
    this.#untilWarning.set(user.id, Math.min(limit * WARN_AT - spent.user, shared.limit * WARN_AT - shared.spent));
    return { user: { spent: spent.user, limit }, all: { spent: spent.all, limit: total }, shared };
  }

  /** Dollars that the user may still spend. */
  left(user: User): number {
    const { user: own, shared } = this.standing(user);
    return Math.max(0, Math.min(own.limit - own.spent, shared.limit - shared.spent));
  }

  /** Why the user may spend no more, if so. */
  refusal(user: User): string | undefined {
    const { user: own, shared } = this.standing(user);
    const later = "It frees up as spending passes 24 hours old";
    const usedUp = (userId?: number): string =>
      this.store.spend.hasEstimates(userId) ? "is used up, by an estimate of the cost" : "is used up";
    if (own.spent >= own.limit)
      return `The daily budget of ${dollars(own.limit)} ${usedUp(user.id)}. ${later}, or the owner can raise it with /budget.`;
    if (shared.spent >= shared.limit) {
      return `The daily budget of ${dollars(shared.limit)} for ${sharers(user)} ${usedUp()}. ${later}, or the owner can raise ATHENA_TOTAL_DAILY_USD.`;
    }
    return undefined;
  }

  /** Throws `OverBudget` if the user may spend no more. */
  check(user: User): void {
    const refusal = this.refusal(user);
    if (refusal) throw new OverBudget(refusal);
  }

  charge(tx: Tx, user: User, { kind, model, tokens = 0, costUsd, estimatedUsd = 0 }: Expense): void {
    const chargedUsd = costUsd ?? estimatedUsd;
    this.store.spend.add(tx, { userId: user.id, kind, model, tokens, costUsd, chargedUsd });
    this.#untilWarning.set(user.id, (this.#untilWarning.get(user.id) ?? 0) - chargedUsd);
  }

  /** Gives its text once a day at most. */
  takeWarning(tx: Tx, user: User): string | undefined {
    if ((this.#untilWarning.get(user.id) ?? 0) > CENT) return undefined;
    const { user: own, shared } = this.standing(user);
    const near = [own, shared].find(({ spent, limit }) => spent >= limit * WARN_AT);
    if (!near || !this.store.spend.claimWarning(tx, user.id)) return undefined;
    const isEstimate = this.store.spend.hasEstimates(near === shared ? undefined : user.id);
    return `${isEstimate ? "An estimated " : ""}${dollars(near.spent)} of the daily budget of ${dollars(near.limit)}${near === shared ? ` for ${sharers(user)}` : ""} is used.`;
  }

  /** `undefined` goes back to `ATHENA_DAILY_USD`. */
  setDaily(usd: number | undefined): void {
    this.store.db.transaction(() => {
      this.store.settings.set(DAILY_SETTING, usd?.toString());
      this.store.spend.resetWarnings();
    });
  }
}
