import { existsSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { count, printable, redact } from "../../base/text.ts";
import { parseAddress } from "../../channels/http/address.ts";
import { checkTelegram } from "../../channels/telegram/check.ts";
import type { Config } from "../../config.ts";
import type { Finding } from "../../engine/feature.ts";
import type { App } from "../../engine/services.ts";
import { checkTelemetry } from "../../ops/check-telemetry.ts";
import {
  checkBackups,
  checkDatabase,
  checkDisk,
  checkFeatures,
  checkModels,
  checkSettings,
  failed,
} from "../../ops/doctor.ts";
import { describeRunning, running } from "../../ops/running.ts";
import { NO_SINKS } from "../../telemetry/index.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { columns, print } from "../print.ts";

const MARKS = { ok: "✓", off: "–", failed: "✗" };

function checkAddress({ ATHENA_ADDR }: Config): Finding[] {
  try {
    parseAddress(ATHENA_ADDR);
    return [];
  } catch (error) {
    return [failed("Address", messageOf(error), "correct ATHENA_ADDR")];
  }
}

async function checkParts(app: App): Promise<Finding[]> {
  return (await Promise.all([checkModels(app), checkTelegram(app.config, app.store), checkFeatures(app)])).flat();
}

/** With a database that is absent or unusable, the other parts are tried on a throwaway. */
async function examine(host: Host, config: Config): Promise<Finding[]> {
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
  const database = await checkDatabase(config);
  const basics = [
    checkSettings(config),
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
    return [...basics, ...(await checkParts(app))];
  } catch (error) {
    return [
      ...basics,
      failed("Start-up", messageOf(error), `see to that, and check that this user owns ${config.home}`),
    ];
  } finally {
    await app?.close();
  }
}

function report(findings: readonly Finding[]): string {
  const rows = findings.flatMap(({ name, status, detail, fix }) => {
    const lines = [detail, ...(fix ? [`${status === "failed" ? "Fix" : "To use it"}: ${fix}`] : [])].flatMap((text) =>
      text.split("\n"),
    );
    return lines.map((line, index) => (index === 0 ? [MARKS[status], name, line] : ["", "", line]));
  });
  const failures = findings.filter(({ status }) => status === "failed").length;
  return `${columns(rows)}\n\n${failures === 0 ? "Nothing is wrong." : `${count(failures, "problem")}.`}`;
}

export function doctor(host: Host): Command {
  return command({
    summary: "Check everything, and say how to fix what is wrong. It runs no model. The status is 1 if anything failed",
    args: { json: { type: "boolean", description: "Print JSON" } },
    async run({ json }) {
      let secrets: readonly string[] = [];
      const found = await host.config().then(
        (config) => {
          secrets = config.secrets;
          return examine(host, config);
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
      const safe = (text: string): string =>
        printable(redact(text, secrets)).replace(/(?<=:\/\/)[^\s/]+@/g, "[secret]@");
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
}
