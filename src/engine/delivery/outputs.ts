// Getting words to a user: a row in the session, an event for whoever watches, and an outbox row where a channel pushes.
import type { Tx } from "../../store/db.ts";
import type { Button, Output } from "../../store/entries.ts";
import type { Address } from "../../store/inbox.ts";
import type { LiveRun } from "../../store/runs.ts";
import type { Session } from "../../store/sessions.ts";
import { userWithId } from "../../store/users.ts";
import type { Core } from "../core.ts";

export const OUTBOX_TOPIC = "outbox";

export function push({ store, peers }: Core, to: Address | undefined, sessionId: string | null, output: Output): void {
  if (!to) return;
  store.outbox.add(to, sessionId, output);
  peers.wake(OUTBOX_TOPIC, to);
}

function placeOf(core: Core, sessionId: string, userId: number): Address | undefined {
  return core.store.sessions.threadOf(sessionId) ?? core.homeAddress(userWithId(userId));
}

/** Where a run's output is pushed: where its message came from. A task has no such place, so it uses its parent's. */
export function destinationOf(core: Core, { parentId, userId }: Session, runId: string): Address | undefined {
  return parentId === null ? core.store.runs.replyTo(runId) : placeOf(core, parentId, userId);
}

/** Shows something that a run produced. What a task shows, its parent gets unprompted. */
export function show(tx: Tx, core: Core, session: Session, runId: string, output: Output): void {
  const sessionId = session.parentId ?? session.id;
  const ownRun = session.parentId === null ? runId : null;
  core.store.transcript.append(tx, sessionId, ownRun, { role: "marker", type: "output", output });
  core.events.emit({ type: "output", sessionId, runId: ownRun, output });
  // A turn's files follow its reply: see `pushFiles`.
  if (ownRun && output.kind === "file") return;
  push(core, destinationOf(core, session, runId), sessionId, output);
}

/** Queues the files that an ending run has shown. */
export function pushFiles(core: Core, run: LiveRun, to: Address): void {
  for (const { runId, entry } of core.store.transcript.range(run.sessionId, run.firstSeq)) {
    if (runId === run.id && entry.role === "marker" && entry.type === "output" && entry.output.kind === "file")
      push(core, to, run.sessionId, entry.output);
  }
}

export interface Post {
  text: string;
  /** A model's Markdown, as opposed to text to show exactly as it is. */
  markdown?: boolean;
  buttons?: Button[];
  /** Names the source if it may hold someone else's text. That taints the session. */
  untrusted?: string;
}

/** Adds unprompted output to a chat. It starts no run, and the model sees it on the next one. */
export function post(
  tx: Tx,
  core: Core,
  session: Pick<Session, "id" | "userId">,
  { text, markdown, buttons, untrusted }: Post,
): void {
  const output: Output = { kind: markdown ? "reply" : "notice", text, buttons };
  core.store.transcript.append(tx, session.id, null, {
    role: "assistant",
    content: text,
    host: true,
    plain: markdown ? undefined : true,
    buttons,
    untrusted,
  });
  if (untrusted) core.store.sessions.taint(session.id);
  core.events.emit({ type: "output", sessionId: session.id, runId: null, output });
  push(core, placeOf(core, session.id, session.userId), session.id, output);
}
