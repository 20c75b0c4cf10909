// A sandbox's processes, as its own /proc shows them.
import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";

export interface ProcessFacts {
  pid: number;
  parent: number;
  threads: number;
  /** What it holds that no file backs. */
  memoryKib: number;
}

export class ProcessTable {
  #descriptor: number | undefined;

  /** Opened before anything untrusted runs, and reached only through that descriptor, so the sandbox cannot swap it. */
  constructor(hostPid: number) {
    this.#descriptor = openSync(`/proc/${hostPid}/root/proc`, "r");
  }

  pids(): number[] {
    if (this.#descriptor === undefined) return [];
    return readdirSync(`/proc/self/fd/${this.#descriptor}`).map(Number).filter(Number.isInteger);
  }

  all(): ProcessFacts[] {
    return this.pids().flatMap((pid) => {
      let status: string;
      try {
        status = readFileSync(`/proc/self/fd/${this.#descriptor}/${pid}/status`, "latin1");
      } catch {
        return []; // It has just ended.
      }
      const field = (name: string): number => Number.parseInt(status.split(`\n${name}:`)[1] ?? "0", 10);
      const memoryKib = field("RssAnon") + field("RssShmem") + field("VmSwap");
      return [{ pid, parent: field("PPid"), threads: field("Threads"), memoryKib }];
    });
  }

  /** Leaves out the spared processes and everything under them. */
  descendants(root: number, spared: readonly number[] = []): number[] {
    const children = Map.groupBy(this.all(), ({ parent }) => parent);
    const found = new Set([root]);
    for (const parent of found)
      for (const { pid } of children.get(parent) ?? []) if (!spared.includes(pid)) found.add(pid);
    return [...found].slice(1);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
