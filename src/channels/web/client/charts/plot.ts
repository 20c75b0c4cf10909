// Values by calendar day, drawn with uPlot.
import uPlot from "uplot";

export const DAY_MS = 24 * 60 * 60 * 1000;
const HEIGHT = 220;
const DAY_STEPS = [1, 2, 3, 7, 14, 30, 60, 120, 365, 730, 1825];

export interface Series {
  label: string;
  /** Bars stack on the bars before them. A target is a dashed line across each day that has it. */
  kind: "bars" | "line" | "target";
  /** A class in pages.css. */
  colour: string;
  values: ReadonlyArray<number | null>;
  /** Words for the values that a bare number would misstate. */
  wordings?: ReadonlyArray<string | undefined>;
}

export interface Figure {
  /** `YYYY-MM-DD`, oldest first. */
  dates: readonly string[];
  series: readonly Series[];
  format(value: number): string;
  formatTick?(value: number): string;
  /** Less is better, and so drawn higher. */
  inverted?: boolean;
}

export function dayLabel(at: number, year?: "numeric"): string {
  return new Date(at).toLocaleDateString(undefined, { day: "numeric", month: "short", year, timeZone: "UTC" });
}

/** The series as they are drawn: each set of bars stands on those before it, and the tallest is drawn first. */
function layered(series: readonly Series[]): Series[] {
  let below: Series["values"] = [];
  const bars = series
    .filter(({ kind }) => kind === "bars")
    .map((one) => {
      below = one.values.map((value, index) => (value === null ? (below[index] ?? null) : value + (below[index] ?? 0)));
      return { ...one, values: below };
    });
  return [...bars.reverse(), ...series.filter(({ kind }) => kind !== "bars")];
}

const levels: uPlot.Series.PathBuilder = (plot, index) => {
  const stroke = new Path2D();
  const values = plot.data[index] ?? [];
  for (const [at, day] of Array.from(plot.data[0]).entries()) {
    const value = values[at] ?? null;
    if (value === null) continue;
    const y = plot.valToPos(value, "y", true);
    if (value !== values[at - 1]) stroke.moveTo(plot.valToPos(day - 0.5, "x", true), y);
    stroke.lineTo(plot.valToPos(day + 0.5, "x", true), y);
  }
  return { stroke };
};

/** `host` is styled by the page, so the colours follow its theme whenever the plot is redrawn. */
export function draw(host: HTMLElement, figure: Figure, onCursor: (index: number | null) => void): uPlot {
  const probe = host.appendChild(document.createElement("i"));
  const colour = (name: string) => (): string => {
    probe.className = name;
    return getComputedStyle(probe).color;
  };
  const days = figure.dates.map((date) => Date.parse(date) / DAY_MS);
  const layers = layered(figure.series);
  const hasBars = layers.some(({ kind }) => kind === "bars");
  const [first, last] = [days[0] ?? 0, days.at(-1) ?? 0];
  const margin = Math.max(0.6, (last - first) * (hasBars ? 0 : 0.04));
  const style = ({ kind, colour: name }: Series): uPlot.Series => {
    const paint = colour(name);
    if (kind === "target") return { stroke: paint, width: 1.5, dash: [6, 5], paths: levels, points: { show: false } };
    if (kind === "line") return { stroke: paint, width: 2, spanGaps: true, points: { size: 6, fill: paint, space: 4 } };
    return { fill: paint, width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [0.7, 28] }) };
  };
  const axis = { stroke: colour("muted"), font: `12px ${getComputedStyle(host).fontFamily}`, ticks: { show: false } };
  const { formatTick = figure.format } = figure;
  const options: uPlot.Options = {
    width: host.clientWidth,
    height: HEIGHT,
    padding: [10, 8, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    hooks: { setCursor: [({ cursor }) => onCursor(cursor.idx ?? null)], destroy: [() => probe.remove()] },
    scales: {
      x: { time: false, range: () => [first - margin, last + margin] },
      y: {
        dir: figure.inverted ? -1 : 1,
        range: (_plot, low, high) => (hasBars ? [0, high * 1.08 || 1] : uPlot.rangeNum(low, high, 0.15, true)),
      },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 64,
        grid: { show: false },
        incrs: DAY_STEPS,
        values: (_plot, ticks) => ticks.map((day) => dayLabel(day * DAY_MS)),
      },
      {
        ...axis,
        size: 52,
        space: 36,
        grid: { stroke: colour("grid"), width: 1 },
        values: (_plot, ticks) => ticks.map(formatTick),
      },
    ],
    series: [{}, ...layers.map(style)],
  };
  return new uPlot(options, [days, ...layers.map(({ values }) => [...values])], host);
}
