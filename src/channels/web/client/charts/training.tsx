import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { number } from "../format.ts";
import { useResource } from "../hooks.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Chart, Choice, Panel } from "./chart.tsx";

interface LiftSession {
  session_date: string;
  top_set: { weight_kg: number; reps: number } | null;
  estimated_1rm_kg: number | null;
}

interface Piece {
  session_date: string;
  distance_m: number;
  split_ms: number;
}

const NO_LIFTS = {
  icon: "chart",
  title: "No lifts logged",
  hint: "Say “bench 80 kg, 3 sets of 8” in any chat.",
} as const;

function kilograms(value: number): string {
  return `${number(value, 3)} kg`;
}

function reps(count: number): string {
  return count === 1 ? "1 rep" : `${count} reps`;
}

function split(ms: number): string {
  const tenths = Math.round(ms / 100);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** With no weight added, progress is in the reps. */
function repsChart(sessions: readonly LiftSession[]): VNode | undefined {
  const values = sessions.map(({ top_set }) => top_set?.reps ?? null);
  const last = values.at(-1);
  if (!last) return undefined;
  return (
    <Chart
      headline={reps(last)}
      caption="last top set at body weight"
      dates={sessions.map(({ session_date }) => session_date)}
      series={[{ label: "Reps", kind: "line", colour: "hue-0", values }]}
      format={reps}
      formatTick={(value) => (Number.isInteger(value) ? number(value) : "")}
    />
  );
}

function weightChart(sessions: readonly LiftSession[]): VNode | undefined {
  const top = sessions.at(-1)?.top_set;
  if (!top) return undefined;
  return (
    <Chart
      headline={`${kilograms(top.weight_kg)} × ${top.reps}`}
      caption="last top set"
      dates={sessions.map(({ session_date }) => session_date)}
      series={[
        {
          label: "Top set",
          kind: "line",
          colour: "hue-0",
          values: sessions.map(({ top_set }) => top_set?.weight_kg ?? null),
        },
        { label: "Estimated 1RM", kind: "line", colour: "hue-2", values: sessions.map((one) => one.estimated_1rm_kg) },
      ]}
      format={kilograms}
      formatTick={(value) => number(value, 2)}
    />
  );
}

function liftChart(newestFirst: readonly LiftSession[]): VNode {
  const sessions = newestFirst.filter(({ top_set }) => top_set).reverse();
  if (sessions.length === 0) return <Empty {...NO_LIFTS} />;
  return (
    <>
      {weightChart(sessions.filter(({ top_set }) => top_set?.weight_kg))}
      {repsChart(sessions.filter(({ top_set }) => !top_set?.weight_kg))}
    </>
  );
}

function Lift({ name }: { name: string }): VNode {
  const progress = useResource<{ sessions: LiftSession[] }>(
    `/workouts/progress?${new URLSearchParams({ exercise: name, limit: "200" })}`,
  );
  return <Loaded from={progress}>{({ sessions }) => liftChart(sessions)}</Loaded>;
}

export function Lifts(): VNode {
  const known = useResource<{ lifts: string[] }>("/workouts/lifts");
  const [picked, setPicked] = useState<string>();
  const names = known.data?.lifts ?? [];
  const name = picked ?? names[0];
  const options = names.map((one) => [one, one] as const);
  return (
    <Panel title="Lifts" control={name && <Choice label="Lift" options={options} value={name} onChange={setPicked} />}>
      <Loaded from={known}>{() => (name ? <Lift name={name} /> : <Empty {...NO_LIFTS} />)}</Loaded>
    </Panel>
  );
}

function rowingChart(pieces: readonly Piece[]): VNode {
  if (pieces.length === 0)
    return <Empty icon="chart" title="No rowing logged" hint="Say “rowed 2,000 m in 7:05.3” in any chat." />;
  const values = pieces.map(({ split_ms }) => split_ms);
  return (
    <Chart
      headline={split(Math.min(...values))}
      caption="best split"
      dates={pieces.map(({ session_date }) => session_date)}
      series={[{ label: "Split per 500 m, faster is higher", kind: "line", colour: "hue-1", values }]}
      format={split}
      inverted
    />
  );
}

/** Splits of different distances do not compare, so one distance is shown at a time. */
export function Rowing(): VNode {
  const rowed = useResource<{ pieces: Piece[] }>("/workouts/rowing?limit=200");
  const [picked, setPicked] = useState<string>();
  const pieces = rowed.data?.pieces ?? [];
  const options = [...new Set(pieces.map(({ distance_m }) => distance_m))].map(
    (m) => [String(m), `${number(m)} m`] as const,
  );
  const distance = picked ?? options[0]?.[0];
  return (
    <Panel
      title="Rowing"
      control={distance && <Choice label="Distance" options={options} value={distance} onChange={setPicked} />}
    >
      <Loaded from={rowed}>
        {() => rowingChart(pieces.filter(({ distance_m }) => String(distance_m) === distance).reverse())}
      </Loaded>
    </Panel>
  );
}
