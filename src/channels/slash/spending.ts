import { invalid } from "../../base/errors.ts";
import { count, dollars } from "../../base/text.ts";
import type { Allowance } from "../../engine/budget.ts";
import type { SlashCommand } from "../../engine/feature.ts";
import type { Services } from "../../engine/services.ts";
import { ModelError } from "../../model/errors.ts";
import { type SessionUsage, usageOf } from "../../store/usage.ts";

const LISTED = 30;
const RESET = "default";

function usageLine({
  name,
  runs,
  model_calls,
  input_tokens,
  output_tokens,
  cached_input_tokens,
  cost_usd,
}: SessionUsage): string {
  const tokens = `${input_tokens} tokens in (${cached_input_tokens} cached), ${output_tokens} out`;
  return `${name}: ${count(runs, "turn")}, ${count(model_calls, "call")}, ${tokens}${cost_usd === null ? "" : `, ${dollars(cost_usd)}`}`;
}

function share({ spent, limit }: Allowance): string {
  return `${dollars(spent)} of ${dollars(limit)}`;
}

export function spendingCommands({
  engine,
  store,
  provider,
  config,
  agent,
}: Pick<Services, "engine" | "store" | "provider" | "config" | "agent">): SlashCommand[] {
  return [
    {
      name: "usage",
      summary: "Tokens and cost for each session",
      async run({ user }) {
        const all = (await usageOf(store.db, user.id)).sort((a, b) => b.input_tokens - a.input_tokens);
        const rest = all.length > LISTED ? [`…and ${all.length - LISTED} smaller ones`] : [];
        return {
          text: [
            ...all.slice(0, LISTED).map(usageLine),
            ...rest,
            `Last 24 hours: ${share(engine.budget.standing(user).user)}.`,
          ].join("\n"),
        };
      },
    },
    {
      name: "model",
      usage: "[ID|default]",
      summary: "Show or change the model",
      ownerOnly: true,
      async run({ args }) {
        if (/\s/.test(args)) throw invalid("a model's id has no spaces, as in /model openai/gpt-6-luna");
        if (args === "") {
          const known = new Set([
            config.AGENT_MODEL ?? agent.defaultModel,
            ...config.ATHENA_FALLBACK_MODELS,
            ...store.spend.recentModels(),
          ]);
          known.delete(engine.model);
          return {
            text: `The model is ${engine.model}. /model ID changes it.`,
            buttons: [...known].map((id) => ({ label: id, command: `/model ${id}` })),
          };
        }
        // A provider that cannot say is no reason to refuse.
        const doubt = args === RESET ? undefined : await provider.check(args).catch((error: unknown) => error);
        if (doubt instanceof ModelError && doubt.fault === "unknown_model")
          throw invalid(`the provider has no model ${args}, so it stays ${engine.model}`);
        engine.chooseModel(args === RESET ? undefined : args);
        return { text: `The model is now ${engine.model}, for every user.` };
      },
    },
    {
      name: "budget",
      usage: "[USD|default]",
      summary: "Show or change each user's daily budget",
      ownerOnly: true,
      run({ user, args }) {
        const [, usd] = /^\$?(\d{1,9}(?:\.\d+)?)$/.exec(args) ?? [];
        if (usd !== undefined || args === RESET) engine.budget.setDaily(usd === undefined ? undefined : Number(usd));
        else if (args !== "") throw invalid("give an amount in dollars, such as /budget 7.50");
        const standing = engine.budget.standing(user);
        return { text: `In the last 24 hours you used ${share(standing.user)}, and all users ${share(standing.all)}.` };
      },
    },
  ];
}
