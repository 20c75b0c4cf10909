// Holds the totals that the kernel will not cap without root: a sandbox's memory and tasks, and a volume's size.
import { statfsSync } from "node:fs";
import { MINUTE } from "../../base/clock.ts";
import { isDiskLow } from "../../base/disk-reserve.ts";
import { MIB } from "../sandbox.ts";
import type { ProcessTable } from "./process-table.ts";

/** Processes and threads. A browser takes about 160. */
export const MAX_TASKS = 512;
export const WATCH_MS = 250;

/** Why the sandbox must stop, if so. The kernel's own cap on tasks does not bind a sandbox that root started. */
export function overuse(processes: ProcessTable, memoryMb: number): string | undefined {
  const tooMany = `it ran more than ${MAX_TASKS} processes`;
  if (processes.pids().length > MAX_TASKS) return tooMany;
  const all = processes.all();
  if (all.reduce((sum, { memoryKib }) => sum + memoryKib, 0) > memoryMb * 1024)
    return `it used more than ${memoryMb} MB of memory`;
  return all.reduce((sum, { threads }) => sum + threads, 0) > MAX_TASKS ? tooMany : undefined;
}

/** Adding up a volume is slow, so it is done when its disk has changed by enough to matter, and otherwise rarely. */
export class VolumeMeter {
  #last: { size: number; free: number; at: number } | undefined;
  #measuring: Promise<void> | undefined;

  constructor(
    private readonly folder: string,
    private readonly limitMb: number,
    private readonly sizeInBytes: () => Promise<number>,
  ) {}

  get size(): number {
    return this.#last?.size ?? 0;
  }

  /** Why it may not grow, if so. */
  get full(): string | undefined {
    if (this.size > this.limitMb * MIB) return `the workspace grew past ${this.limitMb} MB`;
    return isDiskLow(this.folder, "first") ? "the disk is nearly full" : undefined;
  }

  update(): Promise<void> {
    const { bfree, bsize } = statfsSync(this.folder);
    const now = { free: bfree * bsize, at: performance.now() };
    const last = this.#last;
    if (last && now.at - last.at < 5 * MINUTE) {
      const unchanged = this.full ? now.free === last.free : last.size + last.free - now.free <= this.limitMb * MIB;
      // Room that others free on the disk must not hide this volume's growth.
      if (!this.full) last.free = Math.max(last.free, now.free);
      if (unchanged) return Promise.resolve();
    }
    this.#measuring ??= this.sizeInBytes()
      .then((size) => void (this.#last = { ...now, size }))
      .finally(() => (this.#measuring = undefined));
    return this.#measuring;
  }
}
