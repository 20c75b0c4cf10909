import type { VNode } from "preact";
import { number } from "../format.ts";
import { useResource } from "../hooks.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Chart, Panel } from "./chart.tsx";
import { DAY_MS, type Series } from "./plot.ts";

const NUTRIENTS = [
  { key: "calories", title: "Calories", unit: "kcal", colour: "hue-0" },
  { key: "protein_g", title: "Protein", unit: "g", colour: "hue-1" },
] as const;

type Nutrient = (typeof NUTRIENTS)[number];
type Amounts = Record<Nutrient["key"], number | null>;

type Day = Amounts & { date: string; meals: number; missing: Record<Nutrient["key"], number> };

interface Diary {
  today: string;
  /** Oldest first. */
  targets: Array<Amounts & { since: string }>;
  /** Only the days with a meal. */
  days: Day[];
}

function wording(day: Day | undefined, { key, unit }: Nutrient): string | undefined {
  if (!day?.missing[key]) return undefined;
  const known = day[key];
  return known === null ? "Unknown" : `At least ${number(known)} ${unit}`;
}

function chart({ today, targets, days }: Diary, dayCount: number, nutrient: Nutrient): VNode {
  const { key, title, unit, colour } = nutrient;
  const dates = Array.from({ length: dayCount }, (_, index) =>
    new Date(Date.parse(today) - (dayCount - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const byDate = new Map(days.map((day) => [day.date, day]));
  const values = dates.map((date) => byDate.get(date)?.[key] ?? null);
  const wordings = dates.map((date) => wording(byDate.get(date), nutrient));
  if (values.every((value) => value === null)) {
    const hint = days.length === 0 ? "Say what you ate in any chat." : "The meals of these days have no figure for it.";
    return <Empty icon="chart" title={`No ${title.toLowerCase()} logged`} hint={hint} />;
  }
  const goals = dates.map((date) => targets.findLast(({ since }) => since <= date)?.[key] ?? null);
  const goal = goals.at(-1) ?? null;
  const { meals = 0, missing } = byDate.get(today) ?? {};
  const lacking = missing?.[key] ? ` · meals with no figure: ${missing[key]} of ${meals}` : "";
  const format = (value: number): string => `${number(value)} ${unit}`;
  const series: Series[] = [{ label: title, kind: "bars", colour, values, wordings }];
  if (goals.some((one) => one !== null))
    series.push({ label: "Target", kind: "target", colour: "muted", values: goals });
  return (
    <Chart
      headline={wordings.at(-1) ?? format(values.at(-1) ?? 0)}
      caption={`today${goal === null ? "" : `, of ${number(goal)}`}${lacking}`}
      {...{ dates, series, format }}
      formatTick={(value) => number(value)}
    />
  );
}

export function Nutrition({ days }: { days: number }): VNode {
  const diary = useResource<Diary>(`/calories/days?days=${days}`);
  return (
    <>
      {NUTRIENTS.map((nutrient) => (
        <Panel key={nutrient.key} title={nutrient.title}>
          <Loaded from={diary}>{(data) => chart(data, days, nutrient)}</Loaded>
        </Panel>
      ))}
    </>
  );
}
