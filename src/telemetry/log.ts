import { printable, redact } from "../base/text.ts";

const LEVELS = ["debug", "info", "warn", "error", "off"] as const;
export type Level = Exclude<(typeof LEVELS)[number], "off">;
export type Fields = Readonly<Record<string, string | number | boolean | undefined>>;

/** Messages and fields never hold what users or models wrote. */
export type Log = Record<Level, (message: string, fields?: Fields) => void>;

export interface LogOptions {
  /** A level, or a `RUST_LOG` filter such as `warn,athena=info`. */
  filter: string;
  secrets: readonly string[];
  /** `service` lines carry a time and a level; `terminal` lines read as a command's own warnings. */
  style: "service" | "terminal";
}

function thresholdOf(filter: string): number {
  const directives = filter
    .toLowerCase()
    .replaceAll("trace", "debug")
    .split(/\s*,\s*/);
  const chosen =
    directives.find((directive) => directive.startsWith("athena="))?.slice("athena=".length) ??
    directives.find((directive) => !directive.includes("="));
  const threshold = LEVELS.findIndex((level) => level === chosen);
  return threshold === -1 ? LEVELS.indexOf("info") : threshold;
}

export function createLog({ filter, secrets, style }: LogOptions): Log {
  const threshold = thresholdOf(filter);
  const writer =
    (level: Level) =>
    (message: string, fields: Fields = {}): void => {
      if (LEVELS.indexOf(level) < threshold) return;
      const prefix =
        style === "service"
          ? `${new Date().toISOString()} ${level.toUpperCase()}`
          : `${level === "warn" ? "warning" : level}:`;
      const pairs = Object.entries(fields).flatMap(([name, value]) =>
        value === undefined ? [] : `${name}=${JSON.stringify(value)}`,
      );
      const line = [prefix, message, ...pairs].join(" ").replaceAll("\n", " ");
      void Bun.stderr.write(`${printable(redact(line, secrets))}\n`);
    };
  return { debug: writer("debug"), info: writer("info"), warn: writer("warn"), error: writer("error") };
}
