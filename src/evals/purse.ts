import { dollars } from "../base/text.ts";
import type { Usage } from "../base/usage.ts";

/** Each take has a database of its own, so this holds a command's takes and its judge to one day's budget together. */
export class Purse {
  spentUsd = 0;

  constructor(private readonly limitUsd: number) {}

  get leftUsd(): number {
    return this.limitUsd - this.spentUsd;
  }

  /** Why nothing more may be spent, if so. */
  get refusal(): string | undefined {
    return this.leftUsd > 0 ? undefined : `these evals have spent ATHENA_DAILY_USD, ${dollars(this.limitUsd)}`;
  }

  /** For a call that no take's ledger sees. */
  pay({ cost_usd, estimate }: Usage): void {
    this.spentUsd += cost_usd ?? estimate?.usd ?? 0;
  }
}
