import { count } from "../../base/text.ts";
import { readStatus, type Status } from "../../ops/status.ts";
import { ago } from "../../ops/units.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { columns, print } from "../print.ts";

const RUNS_SHOWN = 10;

function describeRun({ session_id, model_calls, stepped_at, orphaned }: Status["runs"][number]): string {
  return `session ${session_id}: ${count(model_calls, "model call")}, last step ${ago(stepped_at)}${orphaned ? ", waits for a process to resume it" : ""}`;
}

function describeOutbox({ unsent, oldest_unsent_at, parked }: Status["outbox"]): string {
  const oldest = oldest_unsent_at === null ? "" : `, the oldest from ${ago(oldest_unsent_at)}`;
  return `${unsent}${oldest}${parked > 0 ? `; ${parked} refused for good` : ""}`;
}

function describe({ services, runs, waiting_inputs, outbox, last_backup_at }: Status): string {
  return columns([
    ...services.map(({ role, version, pid, started_at }) => [
      "Service",
      `athena ${role} ${version}, pid ${pid}, started ${ago(started_at)}`,
    ]),
    ...(services.length === 0 ? [["Service", "not running"]] : []),
    ["Runs in flight", String(runs.length)],
    ...runs.slice(0, RUNS_SHOWN).map((run) => ["", describeRun(run)]),
    ["Waiting inputs", String(waiting_inputs)],
    ["Unsent messages", describeOutbox(outbox)],
    ["Daily backup", last_backup_at === null ? "none yet" : ago(last_backup_at)],
  ]);
}

export function status(host: Host): Command {
  return command({
    summary: "Show what is running and what is stuck",
    args: { json: { type: "boolean", description: "Print JSON" } },
    async run({ json }) {
      const found = await readStatus(await host.config(), await host.store());
      print(json ? JSON.stringify(found) : describe(found));
    },
  });
}
