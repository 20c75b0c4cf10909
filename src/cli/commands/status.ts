import { count, shortId } from "../../base/text.ts";
import { askBot } from "../../channels/chat/status.ts";
import type { Config } from "../../config.ts";
import { readStatus, type Status } from "../../ops/status.ts";
import { ago } from "../../ops/units.ts";
import { isStuck } from "../../ops/vitals.ts";
import { command } from "../command.ts";
import { columns, print } from "../print.ts";

const RUNS_SHOWN = 10;

interface Polling {
  bot: string | null;
  last_poll_at: number | null;
  problem: string | null;
}

/** Null unless a process runs the bot. */
async function pollingOf(config: Config, channel: string): Promise<Polling | null> {
  const status = await askBot(config, channel);
  return status
    ? { bot: status.bot ?? null, last_poll_at: status.lastPollAt ?? null, problem: status.problem ?? null }
    : null;
}

function describePolling({ bot, last_poll_at, problem }: Polling): string {
  const poll = last_poll_at === null ? "no good poll yet" : `last good poll ${ago(last_poll_at)}`;
  return [bot && `@${bot}`, poll, problem && `failing: ${problem}`].filter(Boolean).join(", ");
}

function describeRun({ run_id, session_id, model_calls, stepped_at, orphaned }: Status["runs"][number]): string {
  return `run ${shortId(run_id)} in session ${session_id}: ${count(model_calls, "model call")}, last step ${ago(stepped_at)}${orphaned ? ", waits for a process to resume it" : ""}`;
}

function describeOutbox(outbox: Status["outbox"]): string {
  const { unsent, oldest_unsent_at, parked } = outbox;
  const oldest = oldest_unsent_at === null ? "" : `, the oldest from ${ago(oldest_unsent_at)}`;
  return `${unsent}${oldest}${isStuck(outbox) ? ", so they are stuck" : ""}${parked > 0 ? `; ${parked} refused for good` : ""}`;
}

function describe({ services, runs, waiting_inputs, outbox, last_backup_at }: Status, bots: string[][]): string {
  return columns([
    ...services.map(({ role, version, pid, started_at }) => [
      "Service",
      `athena ${role} ${version}, pid ${pid}, started ${ago(started_at)}`,
    ]),
    ...(services.length === 0 ? [["Service", "not running"]] : []),
    ...bots,
    ["Runs in flight", String(runs.length)],
    ...runs.slice(0, RUNS_SHOWN).map((run) => ["", describeRun(run)]),
    ["Waiting inputs", String(waiting_inputs)],
    ["Unsent messages", describeOutbox(outbox)],
    ["Daily backup", last_backup_at === null ? "none yet" : ago(last_backup_at)],
  ]);
}

export const status = command({
  details: "The status is 1 if unsent messages are stuck",
  args: { json: { type: "boolean", description: "Print JSON" } },
  async run({ json }, host) {
    const config = await host.config();
    const [found, bots] = await Promise.all([
      readStatus(config, await host.store()),
      Promise.all(
        host.messengers.map(async ({ name, title }) => ({ name, title, polling: await pollingOf(config, name) })),
      ),
    ]);
    const byName = Object.fromEntries(bots.map(({ name, polling }) => [name, polling]));
    const rows = bots.map(({ title, polling }) => [title, polling ? describePolling(polling) : "no bot is running"]);
    print(json ? JSON.stringify({ ...found, ...byName }) : describe(found, rows));
    return isStuck(found.outbox) ? 1 : 0;
  },
});
