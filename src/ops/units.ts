import { DAY, HOUR, MINUTE, SECOND } from "../base/clock.ts";
import { count } from "../base/text.ts";

const PERIODS = [
  [DAY, "day"],
  [HOUR, "hour"],
  [MINUTE, "minute"],
] as const;

export function ago(time: number): string {
  const elapsed = Math.max(0, Date.now() - time);
  const [length, unit] = PERIODS.find(([period]) => elapsed >= 2 * period) ?? [SECOND, "second"];
  return `${count(Math.floor(elapsed / length), unit)} ago`;
}

export function size(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} KB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}
