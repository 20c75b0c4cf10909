import * as v from "valibot";
import { notFound } from "../../base/errors.ts";
import { wholeText } from "../../base/fields.ts";
import { parse } from "../../base/parse.ts";
import { count, excerpt, printable, shortId } from "../../base/text.ts";
import { formatLocal } from "../../base/time.ts";
import { type Step, timeline } from "../../ops/reports/timeline.ts";
import { findRun, findSession, type ListedRun, listRuns } from "../../store/reports/runs.ts";
import { OWNER, parseIdentity } from "../../store/users.ts";
import { hasSink } from "../../telemetry/index.ts";
import { traceIdOfRun } from "../../telemetry/tracer.ts";
import { command } from "../command.ts";
import { bar, cost, duration, estimateNote, table } from "../figures.ts";
import type { Host } from "../host.ts";
import { columns, print } from "../print.ts";

export const JSON_FLAG = { json: { type: "boolean", description: "Print JSON" } } as const;
const TIMELINE_CELLS = 20;
const STATUSES = ["running", "ok", "error", "stopped", "limit"];

const Flags = v.object({
  limit: wholeText(1, 10_000),
  status: v.optional(v.picklist(STATUSES, `must be one of: ${STATUSES.join(", ")}`)),
});

/** The id of the user that `--user` names, or null for everyone. */
export async function onlyUser(host: Host): Promise<number | null> {
  if (host.userFlag === undefined) return null;
  const user = (await host.store()).users.find(parseIdentity(host.userFlag));
  if (!user) throw notFound(`there is no user ${host.userFlag}`);
  return user.id;
}

function took({ started_at, ended_at }: ListedRun): number {
  return (ended_at ?? Date.now()) - started_at;
}

function runTable(all: readonly ListedRun[], zone: string): string {
  return table(all, {
    run: (run) => shortId(run.run_id),
    started: (run) => formatLocal(run.started_at, zone, "yyyy-MM-dd HH:mm:ss"),
    user: (run) => excerpt(run.user, 24),
    session: (run) => excerpt(run.session, 24) + (run.purpose === "turn" ? "" : ` (${run.purpose})`),
    status: (run) => run.status,
    calls: (run) => run.model_calls,
    tokens: (run) => run.total_tokens,
    cost: (run) => cost(run),
    took: (run) => duration(took(run)),
  });
}

function overview(run: ListedRun, zone: string, isTraced: boolean): string {
  const facts = {
    run: run.run_id,
    status: `${run.status}${run.resumed > 0 ? `, resumed ${count(run.resumed, "time")}` : ""}`,
    error: run.error,
    session: `${run.session}, of ${run.user}${run.transport ? `, by ${run.transport}` : ""}`,
    started: `${formatLocal(run.started_at, zone, "yyyy-MM-dd HH:mm:ss")} ${zone}, took ${duration(took(run))}`,
    model: `${run.model}, ${count(run.model_calls, "call")}`,
    tokens: `${run.input_tokens} in (${run.cached_input_tokens} cached), ${run.output_tokens} out`,
    cost: cost(run),
    trace: isTraced && run.purpose === "turn" && traceIdOfRun(run.run_id, run.traceparent),
  };
  return printable(columns(Object.entries(facts).flatMap(([name, fact]) => (fact ? [[name, fact]] : []))));
}

function stepTable(steps: readonly Step[], totalMs: number): string {
  const span = ({ at_ms, ms }: Step): string =>
    " ".repeat(Math.min(TIMELINE_CELLS - 1, Math.floor((at_ms / totalMs) * TIMELINE_CELLS))) +
    (bar(ms / totalMs, TIMELINE_CELLS) || "·");
  return table(steps, {
    at: (step) => duration(step.at_ms),
    step: ({ kind, name, status }) =>
      [kind, kind !== "model" && name, status !== "ok" && status].filter(Boolean).join(" "),
    took: ({ kind, ms }) => (kind === "model" || kind === "tool" ? duration(ms) : ""),
    first: ({ first_token_ms: ms }) => (ms === undefined ? "" : duration(ms)),
    tokens: (step) => step.tokens ?? "",
    "": span,
    what: (step) => step.detail,
  });
}

export const runs = command({
  details: "It lists the newest runs of all users, or of --user",
  args: {
    id: { type: "positional", required: false, description: "A run's id, or the end of it that the list shows" },
    limit: { type: "string", default: "20", description: "How many to list" },
    session: { type: "string", valueHint: "NAME", description: "Only this session, by name or id, and its tasks" },
    status: { type: "string", description: "Only running, ok, error, stopped or limit" },
    ...JSON_FLAG,
  },
  async run(args, host) {
    const { limit, status = null } = parse(Flags, args);
    const store = await host.store();
    const zone = store.users.zone(OWNER);
    if (args.id) {
      const run = findRun(store.db, args.id);
      const steps = timeline(store, run);
      if (args.json) return print(JSON.stringify({ ...run, steps }, null, 2));
      const facts = overview(run, zone, hasSink(await host.config()));
      return print(`${facts}\n\n${stepTable(steps, Math.max(1, took(run)))}${estimateNote([run])}`);
    }
    const userId = await onlyUser(host);
    const sessionId = args.session === undefined ? null : findSession(store.db, args.session, userId);
    const all = listRuns(store.db, { userId, sessionId, status, limit });
    if (args.json) return print(JSON.stringify(all, null, 2));
    print(all.length > 0 ? runTable(all, zone) + estimateNote(all) : "No runs.");
  },
});
