import { dollars } from "../base/text.ts";
import type { Usage } from "../base/usage.ts";

/** Each sample has a database, and so a spending ledger, of its own. This holds all of a command's spending to one limit. */
export class EvalBudget {
  spentUsd = 0;

  constructor(private readonly limitUsd: number) {}

  get leftUsd(): number {
    return this.limitUsd - this.spentUsd;
  }

  /** Why nothing more may be spent, if so. */
  get refusal(): string | undefined {
    return this.leftUsd > 0 ? undefined : `these evals have spent ATHENA_DAILY_USD, ${dollars(this.limitUsd)}`;
  }

  /** For a model call that is made outside any sample, such as the judge's. */
  pay({ cost_usd, estimate }: Usage): void {
    this.spentUsd += cost_usd ?? estimate?.usd ?? 0;
  }
}
