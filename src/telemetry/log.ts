import { printable } from "../base/text.ts";
import type { Scrub } from "./scrub.ts";

export const LEVELS = ["debug", "info", "warn", "error", "off"] as const;
type Level = Exclude<(typeof LEVELS)[number], "off">;

/** The field `traceparent` is not shown. It ties the exported record to that span. */
export type Fields = Readonly<Record<string, string | number | boolean | undefined>>;

/** Messages and fields never hold what users or models wrote. */
export type Log = Record<Level, (message: string, fields?: Fields) => void>;

export type LogWriter = (level: Level, message: string, fields: Fields) => void;

interface StderrOptions {
  /** A level, or a `RUST_LOG` filter such as `warn,athena=info`. */
  filter: string;
  scrub: Scrub;
  /** `service` lines carry a time and a level; `terminal` lines read as a command's own warnings. */
  style: "service" | "terminal";
}

function directivesOf(filter: string): string[] {
  return filter.toLowerCase().replaceAll("trace", "debug").replaceAll(" ", "").split(",").filter(Boolean);
}

/** Whether each part of a filter names a level. `thresholdOf` passes over those that do not. */
export function namesLevels(filter: string): boolean {
  return directivesOf(filter).every((directive) => LEVELS.some((level) => level === directive.split("=").at(-1)));
}

export function thresholdOf(filter: string): number {
  const directives = directivesOf(filter);
  const ours = directives.find((directive) => directive.startsWith("athena="))?.slice("athena=".length);
  const levels: readonly string[] = LEVELS;
  return levels.indexOf([ours ?? "", ...directives].find((directive) => levels.includes(directive)) ?? "info");
}

export function stderrWriter({ filter, scrub, style }: StderrOptions): LogWriter {
  const threshold = thresholdOf(filter);
  return (level, message, fields) => {
    if (LEVELS.indexOf(level) < threshold) return;
    const prefix =
      style === "service"
        ? `${new Date().toISOString()} ${level.toUpperCase()}`
        : `${level === "warn" ? "warning" : level}:`;
    const pairs = Object.entries(fields).flatMap(([name, value]) =>
      value === undefined || name === "traceparent" ? [] : `${name}=${JSON.stringify(value)}`,
    );
    const line = scrub([prefix, message, ...pairs].join(" ")).replaceAll("\n", " ");
    // Unlike `Bun.stderr.write`, this has reached a file by the time the process exits.
    console.warn("%s", printable(line));
  };
}

export function createLog(...writers: LogWriter[]): Log {
  const at =
    (level: Level) =>
    (message: string, fields: Fields = {}): void => {
      for (const write of writers) write(level, message, fields);
    };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
