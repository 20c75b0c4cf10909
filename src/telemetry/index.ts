import type { Config } from "../config.ts";
import { createLog, type Log } from "./log.ts";
import type { Tracer } from "./tracer.ts";

/** Which kind of process this is. All but `cli` are long-running. */
export type Role = "cli" | "serve" | "telegram" | "start";

export interface Telemetry {
  log: Log;
  tracer: Tracer | undefined;
  /** Exports what is still buffered. */
  close(): Promise<void>;
}

export function openTelemetry(config: Config, role: Role): Promise<Telemetry> {
  const log = createLog({
    filter: config.ATHENA_LOG ?? config.RUST_LOG ?? (role === "cli" ? "warn" : "info"),
    secrets: config.secrets,
    style: role === "cli" ? "terminal" : "service",
  });
  return Promise.resolve({ log, tracer: undefined, close: () => Promise.resolve() });
}
