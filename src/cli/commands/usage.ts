import { usageOf } from "../../store/usage.ts";
import { command } from "../command.ts";
import { printRows } from "../print.ts";

export const usage = command({
  details: "The columns are tab-separated. cost_usd is what the provider reported, and estimated_usd the rest",
  async run(_args, host) {
    const totals = usageOf((await host.store()).db, (await host.user()).id);
    printRows([
      ["session", "runs", "calls", "in", "out", "cached", "cost_usd", "estimated_usd"],
      ...totals.map((row) => [
        row.name,
        row.runs,
        row.model_calls,
        row.input_tokens,
        row.output_tokens,
        row.cached_input_tokens,
        row.cost_usd?.toFixed(6) ?? "-",
        row.estimated_usd?.toFixed(6) ?? "-",
      ]),
    ]);
  },
});
