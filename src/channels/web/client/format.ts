import { messageOf } from "../../../base/errors.ts";
import { sentence } from "../../../base/sentence.ts";

export function explain(error: unknown): string {
  return sentence(messageOf(error));
}

export function number(value: number, digits = 0): string {
  return value.toLocaleString(undefined, { maximumFractionDigits: digits });
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function bytes(size: number): string {
  if (size < 1024) return `${size} B`;
  return size < 1024 ** 2 ? `${number(size / 1024)} KB` : `${number(size / 1024 ** 2, 1)} MB`;
}

export function moment(at: number, timeZone?: string): string {
  const year = new Date(at).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const parts = { weekday: "short", day: "numeric", month: "short", hour: "numeric", minute: "2-digit" } as const;
  return new Date(at).toLocaleString(undefined, { ...parts, year, timeZone });
}
