// Turns a real conversation into a regression case and the cassette that replays it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AthenaError, invalid } from "../base/errors.ts";
import { redact } from "../base/text.ts";
import { results } from "../engine/progress.ts";
import { Steering } from "../engine/steering.ts";
import type { ToolCall, ToolEntry } from "../store/entries.ts";
import type { Store } from "../store/index.ts";
import type { Session } from "../store/sessions.ts";
import type { Row } from "../store/transcript.ts";
import { userWithId } from "../store/users.ts";
import { type Case, type CaseFile, parseCase } from "./cases.ts";
import { type Cassette, responseOf } from "./cassette.ts";
import { compactJson, grade } from "./graders.ts";
import { writeJson } from "./json-file.ts";
import { exactly } from "./pattern.ts";
import type { Studio } from "./stage.ts";
import { playCassette } from "./targets.ts";

export interface Order {
  session: Session;
  id: string;
  directory: string;
  /** Only this many of the newest turns. */
  last: number | undefined;
}

/** The rows of the turns that ended well and were not undone, without the operator's secrets. */
function keptRows(store: Store, { session, last }: Order, secrets: readonly string[]): Row[] {
  const steering = new Steering(store.transcript.markers(session.id));
  const good = store.runs.turns(session.id, -1).filter((run) => run.status === "ok" && !steering.skips(run.first_seq));
  const ids = new Set(good.map(({ run_id }) => run_id));
  const rows = store.transcript.range(session.id).filter(({ runId }) => runId !== null && ids.has(runId));
  const said = rows.filter(({ entry }) => entry.role === "user");
  const first = said.at(-(last ?? 0)) ?? said[0];
  if (!first) throw invalid(`"${session.name}" has no finished turn to capture`);
  const kept = rows.filter(({ seq }) => seq >= first.seq);
  return JSON.parse(
    JSON.stringify(kept, (_key, value: unknown) => (typeof value === "string" ? redact(value, secrets) : value)),
  );
}

/** Messages that joined a run midway become one turn with the message that began it. */
function turnsIn(rows: readonly Row[]): Array<{ text: string; context: string; at: number }> {
  const said = rows.flatMap(({ entry, runId, createdAt }) =>
    entry.role === "user" ? { ...entry, runId, createdAt } : [],
  );
  return [...Map.groupBy(said, ({ runId }) => runId).values()].map((messages) => ({
    text:
      messages
        .map(({ content }) => content)
        .join("\n")
        .trim() || "(a message with no text)",
    context: messages.flatMap(({ context }) => context ?? []).join("\n"),
    at: messages[0]?.createdAt ?? 0,
  }));
}

function draftOf(store: Store, { session, id }: Order, rows: readonly Row[]): { file: CaseFile; script: Cassette } {
  const turns = turnsIn(rows);
  const assistants = rows.flatMap(({ entry }) => (entry.role === "assistant" ? entry : []));
  const replies = assistants.filter(({ host }) => !host);
  const times = turns.map(({ at }) => new Date(at).toISOString());
  const timezone = store.users.zone(userWithId(session.userId));
  const tools = replies
    .flatMap(({ calls = [] }) => calls.map(({ name }) => name))
    .filter((name) => name !== "load_tools");
  const context = turns.flatMap((turn, index) => (turn.context ? { turn: index, text: turn.context } : []));
  return {
    file: {
      eval_case_id: id,
      kind: "regression",
      tags: ["captured"],
      given: { now: times[0], timezone, context, approve: assistants.some(({ approved }) => approved) },
      turns: turns.map(({ text }) => text),
      expect: { trajectory: { mode: "ordered", tools } },
      thresholds: { max_model_calls: replies.length * 2 },
    },
    script: {
      eval_case_id: id,
      source: "captured",
      model: store.runs.record(rows.at(-1)?.runId ?? "")?.model ?? "",
      timezone,
      times,
      id_seed: id,
      interactions: replies.map(({ content, calls = [] }) => ({
        input: [],
        response: responseOf({ text: content, calls }),
      })),
    },
  };
}

/** A result is pinned when a fresh Athena cannot give it: it came from outside, or from the user's earlier data. */
function pinsFor(
  rows: readonly Row[],
  fresh: readonly ToolEntry[],
): Pick<NonNullable<CaseFile["given"]>, "results" | "features"> {
  const calls = new Map<string, ToolCall>(
    rows.flatMap(({ entry }) => (entry.role === "assistant" && entry.calls) || []).map((call) => [call.id, call]),
  );
  const pinned = results(rows).filter((real, index) => {
    const again = fresh[index];
    const bothSaved = real.changed && again?.changed;
    return real.name !== "load_tools" && real.status !== "waiting" && !bothSaved && real.content !== again?.content;
  });
  const absent = new Set(
    fresh.flatMap(({ name, content }) => (content.includes("there is no tool named") ? name : [])),
  );
  const foreign = [...absent].filter((name) => pinned.some((real) => real.name === name));
  const tools = foreign.map((name) => ({ name, description: name }));
  return {
    results: pinned.map(({ name, callId, content, untrusted, status }) => ({
      tool: name,
      args_match: exactly(compactJson(calls.get(callId)?.arguments ?? "{}")),
      result: content,
      untrusted,
      failed: status !== undefined || undefined,
    })),
    features: tools.length > 0 ? [{ name: "captured", summary: foreign.join(", "), tools }] : undefined,
  };
}

/** Writes nothing unless the case passes its replay. */
export async function capture(studio: Studio, store: Store, order: Order): Promise<Case> {
  const path = join(order.directory, `${order.id}.json`);
  const rows = keptRows(store, order, studio.config.secrets);
  const { file: draft, script } = draftOf(store, order, rows);
  const trial = parseCase(JSON.stringify(draft), path);
  const taken = [path, trial.cassette].find((each) => existsSync(each));
  if (taken) throw new AthenaError("already_exists", `${taken} already exists; --id gives the case another name`);
  const { results: fresh } = await playCassette(studio, trial, script, true);
  const file = { ...draft, given: { ...draft.given, ...pinsFor(rows, fresh) } };
  const evalCase = parseCase(JSON.stringify(file), path);
  const { seen, cassette } = await playCassette(studio, evalCase, script, true);
  const { pass, reason } = grade(evalCase, seen);
  if (!pass)
    throw invalid(`the conversation does not replay, so nothing was written; try fewer turns with --last: ${reason}`);
  await writeJson(evalCase.cassette, cassette);
  await writeJson(path, file);
  return evalCase;
}
