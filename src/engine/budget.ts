import { dollars } from "../base/text.ts";
import type { Config } from "../config.ts";
import type { Tx } from "../store/db.ts";
import type { Store } from "../store/index.ts";
import type { User } from "../store/users.ts";

const WARN_AT = 0.8;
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

/** The cap on what is spent in any 24 hours, for each user and for all together. */
export class Budget {
  constructor(
    private readonly store: Store,
    private readonly config: Config,
  ) {}

  standing(user: User): { user: Allowance; all: Allowance } {
    const limit = Number(this.store.settings.get(DAILY_SETTING) ?? this.config.ATHENA_DAILY_USD);
    const spent = this.store.spend.lastDay(user.id);
    return {
      user: { spent: spent.user, limit },
      all: { spent: spent.all, limit: this.config.ATHENA_TOTAL_DAILY_USD ?? limit * TOTAL_IN_DAILY_BUDGETS },
    };
  }

  /** Dollars that the user may still spend. */
  left(user: User): number {
    const { user: own, all } = this.standing(user);
    return Math.max(0, Math.min(own.limit - own.spent, all.limit - all.spent));
  }

  /** Why the user may spend no more, if so. */
  refusal(user: User): string | undefined {
    const { user: own, all } = this.standing(user);
    const later = "It frees up as spending passes 24 hours old";
    const usedUp = (userId?: number): string =>
      this.store.spend.hasEstimates(userId) ? "is used up, by an estimate of the cost" : "is used up";
    if (own.spent >= own.limit)
      return `The daily budget of ${dollars(own.limit)} ${usedUp(user.id)}. ${later}, or the owner can raise it with /budget.`;
    if (all.spent >= all.limit) {
      return `The daily budget of ${dollars(all.limit)} for all users ${usedUp()}. ${later}, or the owner can raise ATHENA_TOTAL_DAILY_USD.`;
    }
    return undefined;
  }

  charge(tx: Tx, user: User, { kind, model, tokens = 0, costUsd, estimatedUsd = 0 }: Expense): void {
    this.store.spend.add(tx, { userId: user.id, kind, model, tokens, costUsd, chargedUsd: costUsd ?? estimatedUsd });
  }

  /** Gives its text once a day at most. */
  takeWarning(tx: Tx, user: User): string | undefined {
    const { user: own, all } = this.standing(user);
    const near = [own, all].find(({ spent, limit }) => spent >= limit * WARN_AT);
    if (!near || !this.store.spend.claimWarning(tx, user.id)) return undefined;
    const isEstimate = this.store.spend.hasEstimates(near === all ? undefined : user.id);
    return `${isEstimate ? "An estimated " : ""}${dollars(near.spent)} of the daily budget of ${dollars(near.limit)}${near === all ? " for all users" : ""} is used.`;
  }

  /** `undefined` goes back to `ATHENA_DAILY_USD`. */
  setDaily(usd: number | undefined): void {
    this.store.db.transaction(() => {
      this.store.settings.set(DAILY_SETTING, usd?.toString());
      this.store.spend.resetWarnings();
    });
  }
}
