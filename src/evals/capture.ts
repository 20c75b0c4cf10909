// Turns a real conversation into a regression case and the cassette that replays it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AthenaError, invalid } from "../base/errors.ts";
import { redact } from "../base/text.ts";
import { Outline } from "../engine/context/outline.ts";
import { results } from "../engine/run/progress.ts";
import type { App } from "../features/app.ts";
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
import { type Harness, onStage } from "./stage.ts";
import { reachesOutside } from "./stand-ins.ts";
import { playCassette } from "./targets.ts";

const PRIVATE = 0o600;

interface CaptureRequest {
  session: Session;
  id: string;
  directory: string;
  /** Only this many of the newest turns. */
  last: number | undefined;
}

/** The rows of the turns that ended well, at once or by `/retry`, and were not undone, without the operator's secrets. */
function keptRows(store: Store, { session, last }: CaptureRequest, secrets: readonly string[]): Row[] {
  const markers = store.transcript.markers(session.id);
  const outline = new Outline(markers);
  const retries = new Set(
    markers.flatMap(({ entry, runId }) => ("topic" in entry && entry.topic === "continue" ? runId : [])),
  );
  const ids = new Set<string>();
  let wasRetried = false;
  for (const { run_id, status, first_seq } of store.runs.turns(session.id, -1)) {
    if ((status === "ok" || wasRetried) && !outline.skips(first_seq)) ids.add(run_id);
    wasRetried = ids.has(run_id) && retries.has(run_id);
  }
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
  const said = rows.flatMap(({ entry, ...row }) => (entry.role === "user" ? { ...entry, ...row } : []));
  return [...Map.groupBy(said, ({ runId }) => runId).values()].map((messages) => {
    const text = messages.map(({ content }) => content).join("\n");
    const context = messages.flatMap((message) => message.context ?? []).join("\n");
    return { text: text.trim() || "(a message with no text)", context, at: messages[0]?.createdAt ?? 0 };
  });
}

function draftOf(
  store: Store,
  { session, id }: CaptureRequest,
  rows: readonly Row[],
): { file: CaseFile; script: Cassette } {
  const turns = turnsIn(rows);
  const assistants = rows.flatMap(({ entry }) => (entry.role === "assistant" ? entry : []));
  const replies = assistants.filter(({ host }) => !host);
  const times = turns.map(({ at }) => new Date(at).toISOString());
  const timezone = store.users.zone(userWithId(session.userId));
  const tools = replies.flatMap(({ calls = [] }) => calls.flatMap(({ name }) => (name === "load_tools" ? [] : name)));
  const approve = assistants.flatMap(({ host, calls = [] }) => (host ? calls.map(patternOf) : []));
  const context = turns.flatMap((turn, index) => (turn.context ? { turn: index, text: turn.context } : []));
  return {
    file: {
      eval_case_id: id,
      kind: "regression",
      tags: ["captured"],
      given: { now: times[0], timezone, context, approve, decline: declinedIn(rows).map(patternOf) },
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

/** A declined card is taken to be the last one that was raised before the answer. */
function declinedIn(rows: readonly Row[]): ToolCall[] {
  const calls = rows.flatMap(({ entry }) => (entry.role === "assistant" && entry.calls) || []);
  const waiting = rows.filter(({ entry }) => entry.role === "tool" && entry.status === "waiting");
  return rows.flatMap(({ entry, seq }) => {
    if (!("topic" in entry) || entry.topic !== "declined") return [];
    const paused = waiting.findLast((row) => row.seq < seq)?.runId;
    const asked = results(waiting.filter(({ runId }) => runId === paused));
    return calls.filter(({ id }) => asked.some(({ callId }) => callId === id));
  });
}

function patternOf({ name, arguments: args }: ToolCall): { tool: string; args_match: string } {
  return { tool: name, args_match: exactly(compactJson(args)) };
}

/** To pin a result is to put it in the case's `given.results`, so that a replay returns it without running the tool. */
function pinned(rows: readonly Row[], chosen: readonly ToolEntry[]): NonNullable<CaseFile["given"]>["results"] {
  const calls = rows.flatMap(
    ({ entry }) => (entry.role === "assistant" && entry.calls?.map((call) => ({ ...call, asked: entry.host }))) || [],
  );
  const byId = new Map(calls.map((call) => [call.id, call]));
  return chosen.flatMap(({ callId, content, untrusted, status }) => {
    const call = byId.get(callId);
    if (!call || call.name === "load_tools") return [];
    const wasApproved = calls.some(
      (other) => other.asked && other.name === call.name && other.arguments === call.arguments,
    );
    // A call that waited and was then approved appears twice. Only the second, with the real result, is pinned.
    if (status === "waiting" && wasApproved) return [];
    const asks = call.asked || status === "waiting" || undefined;
    return { ...patternOf(call), result: content, untrusted, failed: status !== undefined || undefined, asks };
  });
}

/** For each tool of a fresh Athena, whether it reaches outside. */
async function toolsOf({ features }: Pick<App, "features">): Promise<Map<string, boolean>> {
  const tools = new Map([["load_tools", false]]);
  for (const feature of features) for (const tool of feature.tools) tools.set(tool.name, reachesOutside(feature, tool));
  return tools;
}

/**
 * A result is pinned when a fresh Athena cannot give it: it came from outside, or from the user's earlier data.
 * Nothing is written unless the case passes its replay.
 */
export async function capture(harness: Harness, store: Store, request: CaptureRequest): Promise<Case> {
  const path = join(request.directory, `${request.id}.json`);
  const rows = keptRows(store, request, harness.config.secrets);
  const { file: draft, script } = draftOf(store, request, rows);
  const real = results(rows);
  const isOutside = await onStage(harness, script, toolsOf);
  const foreign = [...new Set(real.flatMap(({ name }) => (isOutside.has(name) ? [] : name)))];
  const tools = foreign.map((name) => ({ name, description: name }));
  const features = tools.length > 0 ? [{ name: "captured", summary: foreign.join(", "), tools }] : undefined;
  const replay = async (pins: (result: ToolEntry, index: number) => boolean) => {
    const file = { ...draft, given: { ...draft.given, features, results: pinned(rows, real.filter(pins)) } };
    const evalCase = parseCase(JSON.stringify(file), path);
    return { file, evalCase, ...(await playCassette(harness, evalCase, script, true)) };
  };
  // These cannot be repeated: a task's conversation is not captured, and the need for approval may come from turns left out.
  const unrepeatable = new Set([
    "task_start",
    ...real.flatMap(({ name, status }) => (status === "waiting" ? name : [])),
  ]);
  const mustPin = ({ name }: ToolEntry): boolean => unrepeatable.has(name) || (isOutside.get(name) ?? true);
  const trial = await replay(mustPin);
  const { file, evalCase, seen, cassette } = await replay((result, index) => {
    const fresh = trial.results[index];
    // A call that saved something in both runs differs only in ids and times, so it is left to run at each replay.
    return mustPin(result) || (result.content !== fresh?.content && !(result.changed && fresh?.changed));
  });
  const { pass, reason } = grade(evalCase, seen);
  if (!pass)
    throw invalid(`the conversation does not replay, so nothing was written; try fewer turns with --last: ${reason}`);
  const taken = [path, evalCase.cassette].find((each) => existsSync(each));
  if (taken) throw new AthenaError("already_exists", `${taken} already exists; --id gives the case another name`);
  await writeJson(evalCase.cassette, cassette, PRIVATE);
  await writeJson(path, file, PRIVATE);
  return evalCase;
}
