import { DAY } from "../base/clock.ts";

export type Signal = "traces" | "logs";

const DAILY_FILE = /^(traces|logs)-[a-z]+-(\d{8})\.jsonl$/;

/** `YYYYMMDD`, in UTC. */
export function dayOf(at: number): string {
  return new Date(at).toISOString().slice(0, 10).replaceAll("-", "");
}

/** When the last `days` UTC days began, today included. */
export function startOfLast(days: number, now: number): number {
  return Math.max(0, Math.floor(now / DAY) - days + 1) * DAY;
}

export function dailyFileName(signal: Signal, role: string, day: string): string {
  return `${signal}-${role}-${day}.jsonl`;
}

/** Nothing for a file that is not one of Athena's. */
export function parseDailyFileName(name: string): { signal: string; day: string } | undefined {
  const [, signal, day] = DAILY_FILE.exec(name) ?? [];
  return signal && day ? { signal, day } : undefined;
}
