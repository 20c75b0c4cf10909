import { readFileSync } from "node:fs";

export interface Measurement {
  name: string;
  value: number;
  unit: string;
  /** The target, where there is one. */
  atMost?: number;
  atLeast?: number;
  note?: string;
}

/** A file in `suites/` exports one of these as `measure`. `options` holds the `--name=value` flags. */
export type Suite = (options: Record<string, string | undefined>) => Promise<Measurement[]>;

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** Milliseconds for each of `times` runs, one after another. */
export async function timings(times: number, work: (index: number) => unknown): Promise<number[]> {
  const taken: number[] = [];
  for (let index = 0; index < times; index++) {
    const start = performance.now();
    await work(index);
    taken.push(performance.now() - start);
  }
  return taken;
}

/** A process's user and system time, its ended threads included, in steps of 10 ms. Linux only. */
export function cpuMs(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ")
    .slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

/** `RssAnon` leaves out the pages of the program's own file, which processes share and the kernel can drop. */
export function residentMiB(pid: number, field: "VmRSS" | "VmHWM" | "RssAnon" = "VmRSS"): number {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}
