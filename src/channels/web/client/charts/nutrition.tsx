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

interface Diary {
  today: string;
  target: Amounts;
  /** Only the days with a meal. */
  days: Array<Amounts & { date: string }>;
}

function chart({ today, target, days }: Diary, dayCount: number, { key, title, unit, colour }: Nutrient): VNode {
  const dates = Array.from({ length: dayCount }, (_, index) =>
    new Date(Date.parse(today) - (dayCount - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const amounts = new Map(days.map((day) => [day.date, day[key]]));
  const values = dates.map((date) => amounts.get(date) ?? null);
  if (values.every((value) => value === null))
    return <Empty icon="chart" title={`No ${title.toLowerCase()} logged`} hint="Say what you ate in any chat." />;
  const goal = target[key];
  const format = (value: number): string => `${number(value)} ${unit}`;
  const series: Series[] = [{ label: title, kind: "bars", colour, values }];
  if (goal !== null) series.push({ label: "Target", kind: "target", colour: "muted", values: dates.map(() => goal) });
  return (
    <Chart
      headline={format(values.at(-1) ?? 0)}
      caption={goal === null ? "today" : `today, of ${number(goal)}`}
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
