// What `athena doctor` says of the telemetry files and the collector. Nothing is recorded or created.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf } from "../base/errors.ts";
import type { Config } from "../config.ts";
import type { Finding } from "../features/feature.ts";
import { hasCollector, hasSink } from "../telemetry/index.ts";
import type { Exporter } from "../telemetry/pipeline.ts";

/** The sink creates what is missing of the folder, so the nearest part that exists decides. */
function checkFolder(directory: string): Finding {
  const name = "Telemetry files";
  let nearest = directory;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a folder`);
    accessSync(nearest, constants.W_OK | constants.X_OK);
    return { name, status: "ok", detail: directory };
  } catch (error) {
    const fix = "point ATHENA_TELEMETRY_DIR at a folder that this user can write to";
    return { name, status: "failed", detail: `cannot write to ${directory}: ${messageOf(error)}`, fix };
  }
}

/** OTLP requires a collector to accept an empty batch, so this tests it without storing anything. */
async function sendEmptyBatch<Item>(exporter: Exporter<Item> | undefined, what: string): Promise<string[]> {
  if (!exporter) return [];
  const { error } = await new Promise<{ error?: Error }>((answered) => exporter.export([], answered));
  if (error) throw new Error(`cannot export ${what}: ${error.message}`);
  return [what];
}

async function checkCollector(config: Config): Promise<Finding> {
  const name = "Collector";
  try {
    const { spans, logs } = (await import("../telemetry/otlp.ts")).otlpSink(config);
    const taken = await Promise.all([sendEmptyBatch(spans, "spans"), sendEmptyBatch(logs, "logs")]);
    return { name, status: "ok", detail: `it takes ${taken.flat().join(" and ")}` };
  } catch (error) {
    const fix = "check that it runs, its address, and the credentials in OTEL_EXPORTER_OTLP_HEADERS";
    return { name, status: "failed", detail: messageOf(error), fix };
  }
}

export async function checkTelemetry(config: Config): Promise<Finding[]> {
  const fix = "Set ATHENA_TELEMETRY_DIR or OTEL_EXPORTER_OTLP_ENDPOINT";
  if (!hasSink(config)) return [{ name: "Telemetry", status: "off", detail: "no files and no collector", fix }];
  return [
    ...(config.ATHENA_TELEMETRY_DIR ? [checkFolder(resolve(config.ATHENA_TELEMETRY_DIR))] : []),
    ...(hasCollector(config) ? [await checkCollector(config)] : []),
  ];
}
