// The one way that a tool runs. It mends and validates arguments, asks for consent, times out, clips, traces and turns errors into sentences.

import { SECOND, unlessAborted } from "../../base/clock.ts";
import { AthenaError, invalid, messageOf } from "../../base/errors.ts";
import { clip, redact } from "../../base/text.ts";
import { explainStorage, isStorageFault, type Tx } from "../../store/db.ts";
import type { ToolEntry } from "../../store/entries.ts";
import { keyOf } from "../context/outline.ts";
import { UNKNOWN_OUTCOME } from "../run/lifecycle.ts";
import type { OpenCall } from "../run/progress.ts";
import { Superseded, type Turn } from "../run/turn.ts";
import { endToolSpan, startToolSpan } from "../tracing/spans.ts";
import { isGranted, requestApproval, tooManyRequests } from "./approvals.ts";
import { mendArguments } from "./arguments.ts";
import { type BoundCall, type Tool, ToolResult, type ToolValue } from "./tool.ts";
import { toolContext } from "./tool-context.ts";
import { type Found, Opening } from "./toolbox.ts";

const MAX_ARGUMENT_BYTES = 128 * 1024;
const DEFAULT_RESULT_BYTES = 16 * 1024;
const DEFAULT_TIMEOUT_MS = 30 * SECOND;
const MAX_TOGETHER = 8;

type Resolved = { call: OpenCall } & Partial<Found>;

interface Verdict {
  result: ToolResult;
  status?: ToolEntry["status"];
}

/** The part of a call that must happen inside the commit of its result. */
type Settle = (tx: Tx) => Verdict;

function failed(text: string): Verdict {
  return { result: new ToolResult(`Error: ${text}`), status: "failed" };
}

function verdictOn(value: ToolValue): Verdict {
  if (!(value instanceof ToolResult))
    return { result: new ToolResult(typeof value === "string" ? value : JSON.stringify(value)) };
  if (value.options.unknown) return { result: value, status: "unknown" };
  return { result: value, status: value.options.failed ? "failed" : undefined };
}

function refusal({ core, traceparent }: Turn, call: OpenCall, error: unknown): Verdict {
  if (!(error instanceof AthenaError))
    core.log.error(`a tool failed: ${messageOf(error)}`, { tool: call.name, traceparent });
  return failed(messageOf(error));
}

function bind({ call, tool }: Resolved): { tool: Tool; bound: BoundCall } {
  if (call.broken === "cut")
    throw invalid("your output limit cut these arguments short, so the tool did not run. Send less at a time.");
  if (call.broken) throw invalid("the arguments were not a JSON object, so the tool did not run.");
  if (!tool) throw invalid(`there is no tool named ${call.name} here.`);
  if (Buffer.byteLength(call.arguments) > MAX_ARGUMENT_BYTES)
    throw invalid("the arguments are over 128 KiB, so the tool did not run. Send less at a time.");
  const given: unknown = JSON.parse(call.arguments, (_key, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  return { tool, bound: tool.bind(mendArguments(tool, given)) };
}

/** Does whatever of the call may happen outside a transaction. */
async function perform(turn: Turn, resolved: Resolved, traceparent: string | undefined): Promise<Settle> {
  const { call } = resolved;
  const { store } = turn.core;
  if (turn.signal.aborted) throw new Superseded();
  if (call.started) return () => ({ result: new ToolResult(UNKNOWN_OUTCOME), status: "unknown" });
  const timeoutMs = resolved.tool?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, timeoutMs);
  const awaited = async <T>(work: T | Promise<T>): Promise<T> =>
    work instanceof Promise ? unlessAborted(work, controller.signal) : work;
  turn.signal.addEventListener("abort", abort);
  let begun = false;
  try {
    const { tool, bound } = bind(resolved);
    const context = toolContext(turn, call, controller.signal, traceparent);
    const consent = call.approved ? undefined : await awaited(bound.consent(context));
    if (consent && !isGranted(store, turn.user, consent)) {
      return () => {
        const tooMany = tooManyRequests(turn);
        if (tooMany) return refusal(turn, call, tooMany);
        return { result: new ToolResult(requestApproval(turn, call, consent)), status: "waiting" };
      };
    }
    if (tool.effect === "store") {
      return () => {
        try {
          return verdictOn(store.db.transaction((tx) => bound.run(context, tx)));
        } catch (error) {
          if (isStorageFault(explainStorage(error))) throw error;
          return refusal(turn, call, error);
        }
      };
    }
    if (tool.effect === "external") {
      await turn.commit((tx) => turn.append(tx, { role: "marker", type: "started", callId: call.id }));
      controller.signal.throwIfAborted();
      begun = true;
    }
    const verdict = verdictOn(await awaited(bound.run(context)));
    return () => verdict;
  } catch (error) {
    if (error instanceof Superseded || turn.signal.aborted) throw new Superseded();
    if (!controller.signal.aborted) return () => refusal(turn, call, error);
    const late = `it took longer than ${timeoutMs / SECOND} s and was given up.`;
    return () =>
      begun ? { result: new ToolResult(`Error: ${late} ${UNKNOWN_OUTCOME}`), status: "unknown" } : failed(late);
  } finally {
    clearTimeout(timer);
    turn.signal.removeEventListener("abort", abort);
  }
}

function record(tx: Tx, turn: Turn, { call, tool }: Resolved, { result, status }: Verdict, ms: number): ToolEntry {
  const { store, config, events } = turn.core;
  const { untrusted, taints = untrusted !== undefined } = result.options;
  const noRoom = result.options.images && store.blobs.refusal(turn.session.id, result.options.images);
  const images = noRoom
    ? undefined
    : result.options.images?.map((image) => store.blobs.addPassing(turn.session.id, image));
  const text = noRoom ? `${result.text}\n[The image is not shown: ${noRoom.message}.]` : result.text;
  if (images) store.blobs.tieToRun(images, turn.run.id);
  if (taints) store.sessions.taint(turn.session.id);
  const entry: ToolEntry = {
    role: "tool",
    callId: call.id,
    name: call.name,
    content: clip(redact(text, config.secrets), tool?.maxResultBytes ?? DEFAULT_RESULT_BYTES) || "(no output)",
    status,
    changed: status === "unknown" || (status === undefined && tool?.effect !== "read") || undefined,
    untrusted,
    images,
    ms,
  };
  turn.append(tx, entry);
  events.emit({
    type: "tool_result",
    ...turn.ids,
    id: call.id,
    name: call.name,
    failed: status === "failed" || status === "unknown",
  });
  return entry;
}

/** Calling a tool by name opens its feature, so that the model sees the schemas from then on. */
function noteUse(tx: Tx, turn: Turn, opened: ReadonlySet<string>, { tool, feature }: Resolved, verdict: Verdict): void {
  const open = (key: string): void => turn.append(tx, { role: "marker", type: "opened", feature: key });
  if (verdict.result instanceof Opening) for (const key of verdict.result.features) open(key);
  if (!tool || !feature || (tool.offer ?? "opened") !== "opened") return;
  if (!opened.has(feature.name) && !opened.has(keyOf(tool))) open(feature.name);
  if (verdict.status !== "failed" && !tool.cue) turn.core.store.habits.note(turn.user, tool.name);
}

/** Runs the first of these calls, together with the `read` calls that follow it if it is one itself, and commits their results. */
export async function runNextCalls(turn: Turn, calls: readonly OpenCall[]): Promise<void> {
  const { toolbox, events, places } = turn.core;
  const batch: Resolved[] = [];
  for (const call of calls.slice(0, MAX_TOGETHER)) {
    const found = await unlessAborted(
      toolbox.find(call.name, turn.user, turn.session, call.approved !== undefined),
      turn.signal,
    );
    const isRead = found?.tool.effect === "read";
    if (isRead || batch.length === 0) batch.push({ call, ...found });
    if (!isRead) break;
  }
  const performed = await Promise.all(
    batch.map(async (resolved) => {
      const { id, name, arguments: args } = resolved.call;
      using _place = await places.tool.take(turn.user, turn.signal);
      events.emit({ type: "tool_call", ...turn.ids, id, name, arguments: args });
      const span = startToolSpan(turn, resolved.call);
      const start = performance.now();
      const settle = await perform(turn, resolved, span?.traceparent).catch((error: unknown) => {
        endToolSpan(turn, span, { status: "unknown", content: "" });
        throw error;
      });
      return { resolved, settle, span, ms: Math.round(performance.now() - start) };
    }),
  );
  const { opened } = turn.context.outline;
  await turn.commit((tx) => {
    for (const { resolved, settle, span, ms } of performed) {
      const verdict = settle(tx);
      const entry = record(tx, turn, resolved, verdict, ms);
      noteUse(tx, turn, opened, resolved, verdict);
      tx.afterCommit(() => endToolSpan(turn, span, entry));
    }
  });
}
