import { invalid } from "../../base/errors.ts";
import { amount, totalOf } from "../../base/money.ts";
import { count, dollars } from "../../base/text.ts";
import type { Allowance } from "../../engine/budget.ts";
import type { App } from "../../features/app.ts";
import type { SlashCommand } from "../../features/slash.ts";
import { type SessionUsage, usageOf } from "../../store/usage.ts";

const LISTED = 30;
const RESET = "default";

function usageLine(usage: SessionUsage): string {
  const { name, runs, model_calls, input_tokens, output_tokens, cached_input_tokens, estimated_usd } = usage;
  const tokens = `${input_tokens} tokens in (${cached_input_tokens} cached), ${output_tokens} out`;
  const usd = totalOf(usage);
  return `${name}: ${count(runs, "turn")}, ${count(model_calls, "call")}, ${tokens}${usd === null ? "" : `, ${amount(usd, Boolean(estimated_usd))}`}`;
}

export function spendingCommands({ budget, store }: Pick<App, "budget" | "store">): SlashCommand[] {
  /** Of one user, or of all. */
  const share = ({ spent, limit }: Allowance, userId?: number): string =>
    `${amount(spent, store.spend.hasEstimates(userId))} of ${dollars(limit)}`;
  return [
    {
      name: "usage",
      summary: "Tokens and cost for each session",
      async run({ user }) {
        const all = usageOf(store.db, user.id).sort((a, b) => b.input_tokens - a.input_tokens);
        const lines = all.slice(0, LISTED).map(usageLine);
        if (all.length > LISTED) lines.push(`…and ${all.length - LISTED} smaller ones`);
        lines.push(`Last 24 hours: ${share(budget.standing(user).user, user.id)}.`);
        return { text: lines.join("\n") };
      },
    },
    {
      name: "budget",
      usage: "[USD|default]",
      summary: "Show or change each user's daily budget",
      ownerOnly: true,
      run({ user, args }) {
        const [, usd] = /^\$?(\d{1,9}(?:\.\d+)?)$/.exec(args) ?? [];
        if (usd !== undefined || args === RESET) budget.setDaily(usd === undefined ? undefined : Number(usd));
        else if (args !== "") throw invalid("give an amount in dollars, such as /budget 7.50");
        const standing = budget.standing(user);
        return {
          text: `In the last 24 hours you used ${share(standing.user, user.id)}, and all users ${share(standing.all)}.`,
        };
      },
    },
  ];
}
