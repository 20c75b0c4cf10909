import type { VNode } from "preact";
import type { Spending } from "../../../http/shapes.ts";
import { dollars } from "../format.ts";
import { useResource } from "../hooks.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Chart, Panel } from "./chart.tsx";
import type { Series } from "./plot.ts";

/** The models past these share a colour. */
const NAMED_MODELS = 4;
/** Against a budget this many times the dearest day, the bars would be too short to see. */
const BUDGET_DRAWN_WITHIN = 10;

function total(charges: ReadonlyArray<{ usd: number }>): number {
  return charges.reduce((sum, { usd }) => sum + usd, 0);
}

function hasEstimates(charges: ReadonlyArray<{ estimated_usd: number }>): boolean {
  return charges.some(({ estimated_usd }) => estimated_usd > 0);
}

function chart({ days, budget_usd, last_24h_usd, last_24h_estimated }: Spending): VNode {
  const charges = days.flatMap(({ models }) => models);
  if (charges.length === 0) return <Empty icon="chart" title="Nothing spent" hint="Each model call will show here." />;
  const dearest = [...Map.groupBy(charges, ({ model }) => model)]
    .sort(([, a], [, b]) => total(b) - total(a))
    .map(([model]) => model);
  const groups = Map.groupBy(dearest, (model, rank) => (rank < NAMED_MODELS ? model : "Others"));
  const series = [...groups].map(([label, names], index): Series => {
    const own = days.map(({ models }) => models.filter(({ model }) => names.includes(model)));
    return {
      label,
      kind: "bars",
      colour: `hue-${index}`,
      values: own.map((day) => total(day) || null),
      wordings: own.map((day) => (hasEstimates(day) ? `~${dollars(total(day))}` : undefined)),
    };
  });
  if (days.some(({ models }) => total(models) * BUDGET_DRAWN_WITHIN >= budget_usd))
    series.push({ label: "Daily budget", kind: "target", colour: "muted", values: days.map(() => budget_usd) });
  const mark = hasEstimates(charges) ? "~" : "";
  return (
    <Chart
      headline={`${last_24h_estimated ? "~" : ""}${dollars(last_24h_usd)}`}
      caption={`of ${dollars(budget_usd)} in 24 hours · ${mark}${dollars(total(charges))} in ${days.length} days${mark && " · ~ includes estimates"}`}
      dates={days.map(({ date }) => date)}
      series={series}
      format={dollars}
    />
  );
}

export function Cost({ days }: { days: number }): VNode {
  const spending = useResource<Spending>(`/spend?days=${days}`);
  const { last_24h_usd: spent, budget_usd: budget = 0 } = spending.data ?? {};
  const meter = spent !== undefined && (
    <progress aria-label="Budget used in the last 24 hours" value={spent} max={budget} />
  );
  return (
    <Panel title="Cost" control={meter}>
      {spent !== undefined && spent >= budget && (
        <p class="error">Your budget is used up. Athena answers again as charges become 24 hours old.</p>
      )}
      <Loaded from={spending}>{chart}</Loaded>
    </Panel>
  );
}
