// Athena beside its peers, in one run. Options: --rounds=N, --peers, --node=PATH.
import { statSync } from "node:fs";
import { BINARY } from "../../../test/support/binary.ts";
import { athena, bareLoop, floor, products } from "../contestants.ts";
import { instantModel } from "../instant-model.ts";
import { type Measurement, median, type Suite } from "../measure.ts";
import { type Figures, plainRound, round } from "../round.ts";

const LINES: ReadonlyArray<readonly [key: keyof Figures, name: string, unit: string, target?: number]> = [
  ["plainCpu", "CPU per turn, plain", "ms", 0.5],
  ["toolCpu", "CPU per turn, one tool call", "ms", 0.5],
  ["concurrentCpu", "CPU per turn, 32 sessions at once", "ms", 0.3],
  ["longCpu", "CPU per turn, 2,000 messages", "ms", 0.25],
  ["plainMs", "Median latency, plain", "ms", 1],
  ["toolMs", "Median latency, one tool call", "ms"],
  ["longMs", "Median latency, 2,000 messages", "ms", 0.5],
  ["startMs", "Start to first healthy answer*", "ms", 0.33],
  ["idleMiB", "Memory, idle*", "MiB", 0.8],
  ["privateMiB", "Memory, idle, without shared code pages*", "MiB"],
  ["loadedMiB", "Memory, after load", "MiB", 0.7],
];

export const measure: Suite = async (options) => {
  const model = instantModel();
  const pair = [athena(), bareLoop()];
  const others = options.peers === undefined ? [] : products(options.node ?? Bun.which("node") ?? "node");
  const results = new Map([...pair, ...others].map((contestant): [typeof contestant, Figures[]] => [contestant, []]));
  for (let done = 0; done < Number(options.rounds ?? 3); done++) {
    for (const contestant of done === 0 ? results.keys() : pair)
      results.get(contestant)?.push(await round(contestant, model));
  }
  const lines = LINES.map(([key, name, unit, atMost]): Measurement => {
    const figures = [...results].map(([{ name: who }, rounds]) => ({
      who,
      value: median(rounds.map((figure) => figure[key])),
    }));
    const note = figures.map(({ who, value }) => `${who} ${Number(value.toPrecision(3))} ${unit}`).join(", ");
    return { name, value: (figures[0]?.value ?? 0) / (figures[1]?.value ?? 0), unit: "of the bare loop", atMost, note };
  });
  const { cpu } = await plainRound(floor(), model);
  const bareCpu = median([...results.values()][1]?.map(({ plainCpu }) => plainCpu) ?? []);
  lines.push({
    name: "CPU of two synced commits and the call alone",
    value: cpu / bareCpu,
    unit: "of the bare loop",
    note: `${cpu.toPrecision(3)} ms`,
  });
  const footnote = "* The bare loop runs from source, and compiling is what wins these.";
  return [...lines, { name: "Binary", value: statSync(BINARY).size / 1e6, unit: "MB", note: footnote }];
};
