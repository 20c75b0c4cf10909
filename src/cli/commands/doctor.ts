import { existsSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { count, printable, redact } from "../../base/text.ts";
import { checkBot } from "../../channels/chat/check.ts";
import { parseAddress } from "../../channels/http/address.ts";
import type { Config } from "../../config.ts";
import type { App } from "../../features/app.ts";
import type { Finding } from "../../features/feature.ts";
import { checkSettingsFile } from "../../ops/check-settings-file.ts";
import { checkTelemetry } from "../../ops/check-telemetry.ts";
import { checkBackups, checkDatabase, checkFeatures, checkModels, checkSettings, failed } from "../../ops/doctor.ts";
import type { Diagnosis } from "../../ops/prove-model.ts";
import { describeRunning, running } from "../../ops/running.ts";
import { checkDisk, checkOutbox } from "../../ops/vitals.ts";
import { NO_SINKS } from "../../telemetry/index.ts";
import { command } from "../command.ts";
import type { Host } from "../host.ts";
import { columns, print } from "../print.ts";

const MARKS = { ok: "✓", off: "–", warning: "!", failed: "✗" };

function checkAddress({ ATHENA_ADDR }: Config): Finding[] {
  try {
    parseAddress(ATHENA_ADDR);
    return [];
  } catch (error) {
    return [failed("Address", messageOf(error), "correct ATHENA_ADDR")];
  }
}

async function checkParts({ messengers }: Host, app: App, proves: boolean): Promise<Diagnosis[]> {
  const bots = messengers.map((messenger) => checkBot(messenger, app.config, app.store));
  return (await Promise.all([checkModels(app, proves), ...bots, checkFeatures(app)])).flat();
}

/** With a database that is absent or unusable, the other parts are tried on a throwaway. */
async function examine(host: Host, config: Config, proves: boolean): Promise<Diagnosis[]> {
  const services = (await running(config)).filter(({ service }) => service);
  const service: Finding =
    services.length > 0
      ? { name: "Service", status: "ok", detail: services.map(describeRunning).join(", ") }
      : {
          name: "Service",
          status: "off",
          detail: "not running",
          fix: "athena start, or systemctl start for an installed one",
        };
  const database = await checkDatabase(config, host.migrations.length);
  const basics = [
    checkSettings(config),
    ...checkSettingsFile(config),
    ...checkAddress(config),
    database,
    checkDisk(config),
    checkBackups(config, services[0]?.service?.started_at),
    service,
    ...(await checkTelemetry(config)),
  ];
  using scratch = mkdtempDisposableSync(join(tmpdir(), "athena-"));
  let app: App | undefined;
  try {
    app = await host.wire(
      {
        ...config,
        ...NO_SINKS,
        ATHENA_LOG: "off",
        database:
          database.status === "ok" && existsSync(config.database) ? config.database : join(scratch.path, "agent.db"),
      },
      "cli",
    );
    return [...basics, checkOutbox(app.store.db), ...(await checkParts(host, app, proves))];
  } catch (error) {
    return [
      ...basics,
      failed("Start-up", messageOf(error), `see to that, and check that this user owns ${config.home}`),
    ];
  } finally {
    await app?.close();
  }
}

function report(findings: readonly Diagnosis[]): string {
  const rows = findings.flatMap(({ name, status, detail, fix }) => {
    const lines = [
      detail,
      ...(fix ? [`${status === "failed" || status === "warning" ? "Fix" : "To use it"}: ${fix}`] : []),
    ].flatMap((text) => text.split("\n"));
    return lines.map((line, index) => (index === 0 ? [MARKS[status], name, line] : ["", "", line]));
  });
  const failures = findings.filter(({ status }) => status === "failed").length;
  const warnings = findings.filter(({ status }) => status === "warning").length;
  const verdict = [failures && count(failures, "problem"), warnings && count(warnings, "warning")].filter(Boolean);
  return `${columns(rows)}\n\n${verdict.join(" and ") || "Nothing is wrong"}.`;
}

export const doctor = command({
  details: "The status is 1 if anything failed",
  args: {
    json: { type: "boolean", description: "Print JSON" },
    check: {
      type: "boolean",
      default: true,
      description: "Prove the model with one small call",
      negativeDescription: "Run no model",
    },
  },
  async run({ json, check }, host) {
    let secrets: readonly string[] = [];
    const found = await host.config().then(
      (config) => {
        secrets = config.secrets;
        return examine(host, config, check);
      },
      (error: unknown) => [
        failed(
          "Settings",
          messageOf(error),
          "correct that in the settings file or the environment; nothing else was checked",
        ),
      ],
    );
    // An address may carry a password of its own.
    const safe = (text: string): string => printable(redact(text, secrets)).replace(/(?<=:\/\/)[^\s/]+@/g, "[secret]@");
    const findings = found.map((finding) => ({
      ...finding,
      name: safe(finding.name).replace(/^mcp\b|^./, (start) => start.toUpperCase()),
      detail: safe(finding.detail),
      ...(finding.fix && { fix: safe(finding.fix) }),
    }));
    print(json ? JSON.stringify({ findings }) : report(findings));
    return findings.some(({ status }) => status === "failed") ? 1 : 0;
  },
});
