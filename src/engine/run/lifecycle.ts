// How a run begins, takes in an input and ends.

import { stamp } from "../../base/time.ts";
import type { Tx } from "../../store/db.ts";
import type { Entry } from "../../store/entries.ts";
import type { Input, WaitingInput } from "../../store/inbox.ts";
import type { LiveRun } from "../../store/runs.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";
import { userWithId } from "../../store/users.ts";
import { Models } from "../asking/models.ts";
import { note, skipping } from "../context/outline.ts";
import type { Core } from "../core.ts";
import { destinationOf, post, push, pushFiles, show } from "../delivery/outputs.ts";
import type { Ending } from "../hooks.ts";
import { cardOf } from "../tools/approvals.ts";
import { openCalls, results, tally } from "./progress.ts";

export const UNKNOWN_OUTCOME =
  "This call was interrupted, and whether it took effect is unknown. Check before you repeat it.";

export function beginRun(tx: Tx, core: Core, session: Session, input: Input): { run: LiveRun; first: Row } {
  const model = new Models(core).of(session);
  const run = core.store.runs.start(session.id, session.nextSeq, core.peers.id, model, input.origin);
  return { run, first: takeInput(tx, core, session, run, input) };
}

function entryOf({ store, clock }: Core, session: Session, input: Input): Entry {
  if (input.kind === "message") {
    const { text, sentAt, context, attachments } = input;
    const zone = store.users.zone(userWithId(session.userId));
    return { role: "user", content: text, stamp: stamp(sentAt, zone), context, attachments };
  }
  if (input.kind === "call" || input.kind === "approved") {
    const asked = input.kind === "call" ? [input] : input.calls;
    const calls = asked.map((call) => ({ id: newCallId(clock.newId()), name: call.tool, arguments: call.arguments }));
    const each = asked.map(({ payload }) => ({ payload }));
    return { role: "assistant", content: "", calls, host: true, approved: { each } };
  }
  if (input.kind === "declined") {
    const advice = "Do not ask again or work around it. Do what else they asked for, and say what is left undone.";
    return note("declined", `The user declined ${input.tools}. It did not run. ${advice}`);
  }
  return note("continue", "The last turn was cut short. The user asks you to carry on with it.");
}

/** Writes an input into the transcript. */
function takeInput(tx: Tx, core: Core, session: Session, run: LiveRun, input: Input): Row {
  const { store, events } = core;
  const message = input.kind === "message" ? input : undefined;
  if (message?.attachments) store.blobs.tieToRun(message.attachments, run.id);
  if (message?.taints) store.sessions.taint(session.id);
  events.emit({ type: "started", sessionId: session.id, runId: run.id });
  const row = store.transcript.append(tx, session.id, run.id, entryOf(core, session, input), message?.sentAt);
  if (message?.notice) show(tx, core, session, run.id, { kind: "notice", text: message.notice });
  return row;
}

export function newCallId(uuid: string): string {
  return `call_${uuid.replaceAll("-", "").slice(-20)}`;
}

/** The session's next input, if it is one that joins the run. One whose reply must go elsewhere waits for a run of its own. */
export function steeringInput({ store }: Core, run: LiveRun): WaitingInput | undefined {
  const next = store.inbox.next(run.sessionId);
  if (next?.input.kind !== "message" || !next.input.steers) return undefined;
  const [theirs, ours] = [next.input.origin.replyTo, store.runs.replyTo(run.id)];
  return theirs && ours && !Bun.deepEquals(theirs, ours) ? undefined : next;
}

export function takeSteering(tx: Tx, core: Core, session: Session, run: LiveRun): void {
  for (let next = steeringInput(core, run); next; next = steeringInput(core, run)) {
    if (next.input.origin.replyTo) core.store.runs.setReplyTo(run.id, next.input.origin.replyTo);
    core.store.inbox.assign(next.id, run.id);
    takeInput(tx, core, session, run, next.input);
  }
}

/** Ends a run with words of the host's own, which become its reply. */
export function endWithReport(tx: Tx, core: Core, run: LiveRun, status: "ok" | "limit", report: string): void {
  core.store.transcript.append(tx, run.sessionId, run.id, { role: "assistant", content: report, host: true });
  endRun(tx, core, run, { status, reply: report });
}

/** Ends a run with one card for the calls that wait. The answer to it begins the run that does the rest. */
export function pauseRun(tx: Tx, core: Core, session: Session, run: LiveRun): void {
  const approval = core.store.approvals.raise(session.userId, session.id, destinationOf(core, session, run.id));
  if (approval) show(tx, core, session, run.id, cardOf(approval));
  // A scratch session is deleted with its card, so nothing will resume it.
  const report = session.kind === "scratch" ? "I had to stop here." : "Waiting for your approval.";
  endWithReport(tx, core, run, "ok", report);
}

/** Any process may end any run: the owner's next write is then refused. */
export function endRun(tx: Tx, core: Core, run: LiveRun, ending: Ending): void {
  const { store } = core;
  const session = store.sessions.find(run.sessionId);
  if (!session) return;
  if (!("reply" in ending)) closeOpenCalls(tx, core, run);
  const failure = "failure" in ending ? ending.failure : undefined;
  const { status } = ending;
  const error = failure?.message ?? null;
  if (status !== "ok") {
    const text = failure?.kind === "refused" ? "" : core.events.unfinishedText(session.id);
    const row = store.transcript.append(tx, session.id, run.id, {
      role: "marker",
      type: "ending",
      status,
      error,
      text,
    });
    if (failure?.kind === "refused") leaveOut(tx, core, run, row.seq + 1);
  }
  store.runs.end(run.id, status, failure);
  store.blobs.releaseRun(session.id, run.id);
  if (session.parentId === null) answer(tx, core, session, run, ending);
  else reportToParent(tx, core, session, session.parentId, ending);
  for (const hook of core.hooks) hook.onRunEnd?.(tx, { status, error }, session);
  core.events.emit({ type: "ended", sessionId: session.id, runId: run.id });
}

/** What the turn changed stays changed, so the model is told of that much. */
function leaveOut(tx: Tx, { store: { transcript } }: Core, run: LiveRun, end: number): void {
  const effects = results(transcript.range(run.sessionId, run.firstSeq)).filter(({ changed }) => changed);
  transcript.append(tx, run.sessionId, run.id, skipping(run.firstSeq, end));
  if (effects.length === 0) return;
  const content = `A turn is left out here, because the provider refused it. These calls in it had already run: ${tally(effects)}.`;
  transcript.append(tx, run.sessionId, null, note("left_out", content));
}

/** No later request may hold a call without its result. */
function closeOpenCalls(tx: Tx, { store }: Core, run: LiveRun): void {
  for (const { id, name, started } of openCalls(store.transcript.range(run.sessionId, run.firstSeq))) {
    const result = started
      ? ({ content: UNKNOWN_OUTCOME, status: "unknown", changed: true } as const)
      : ({ content: "The turn ended before this call gave a result. It changed nothing.", status: "failed" } as const);
    store.transcript.append(tx, run.sessionId, run.id, { role: "tool", callId: id, name, ...result });
  }
  if (!store.approvals.dropHeld(run.sessionId)) return;
  const content = "The turn ended before the user was asked, so the calls that waited for approval will not run.";
  store.transcript.append(tx, run.sessionId, run.id, note("approval", content));
}

function answer(tx: Tx, core: Core, session: Session, run: LiveRun, ending: Ending): void {
  const replyTo = core.store.runs.replyTo(run.id);
  if ("reply" in ending) push(core, replyTo, session.id, { kind: "reply", text: ending.reply });
  else if (ending.status === "error") {
    const { kind, message: text } = ending.failure;
    // Nobody is waiting for this reply any more, so the notice goes out as unprompted output.
    if (kind === "abandoned") post(tx, core, session, { text });
    else push(core, replyTo, session.id, { kind: "notice", text });
  }
  if (replyTo) pushFiles(core, run, replyTo);
}

function reportToParent(tx: Tx, core: Core, task: Session, parentId: string, ending: Ending): void {
  if (ending.status === "stopped") return;
  if (ending.status === "ok" && core.hooks.some((hook) => hook.isSilence?.(ending.reply))) return;
  const text =
    ending.status === "error"
      ? `${task.name} failed: ${ending.failure.message}`
      : `**${task.name}**\n\n${ending.reply}`;
  const untrusted = task.tainted ? "a task that read outside text" : undefined;
  post(tx, core, { id: parentId, userId: task.userId }, { text, markdown: ending.status !== "error", untrusted });
}
