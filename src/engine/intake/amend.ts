// Going back on the last turn: trying it again, or leaving it out.

import { AthenaError, invalid } from "../../base/errors.ts";
import type { Tx } from "../../store/db.ts";
import type { ToolEntry } from "../../store/entries.ts";
import type { Input, Origin } from "../../store/inbox.ts";
import type { Session } from "../../store/sessions.ts";
import { Outline, skipping } from "../context/outline.ts";
import type { Core } from "../core.ts";
import { results } from "../run/progress.ts";

/** How far back `/undo` looks for a turn that is still in the conversation. */
const UNDO_DEPTH = 200;

function refuseIfBusy({ store }: Core, session: Session): void {
  if (store.inbox.isBusy(session.id)) throw new AthenaError("conflict", "a turn is in progress; /stop ends it");
}

/** The input that continues a turn that failed, hit a limit or was stopped. */
export function retryInput(core: Core, session: Session, origin: Origin): Input {
  refuseIfBusy(core, session);
  const { runs, transcript } = core.store;
  const [last] = runs.turns(session.id, 1);
  if (!last || last.status === "ok") throw invalid("there is no unfinished turn to retry");
  if (!new Outline(transcript.markers(session.id)).skips(last.first_seq)) return { kind: "continue", origin };
  // The turn was left out, so its message is sent anew, unless that could do something twice.
  const rows = transcript.range(session.id, last.first_seq, last.last_seq);
  const said = rows.flatMap(({ entry }) => (entry.role === "user" ? entry : []));
  if (said.length === 0 || results(rows).some(({ changed }) => changed))
    throw invalid("that turn was left out; say what is still to do");
  const context = said.flatMap((entry) => entry.context ?? []).join("\n") || undefined;
  return {
    kind: "message",
    origin,
    text: said.map(({ content }) => content).join("\n"),
    context,
    sentAt: core.clock.now(),
  };
}

export interface Undone {
  /** The message that began the turn. */
  text: string;
  /** What it changed, which stays changed. */
  effects: ToolEntry[];
}

/** Leaves the last message, and all that followed from it, out of later requests. */
export function undoTurn(tx: Tx, core: Core, session: Session): Undone {
  refuseIfBusy(core, session);
  const { runs, transcript, approvals } = core.store;
  const outline = new Outline(transcript.markers(session.id));
  const effects: ToolEntry[] = [];
  for (const run of runs.turns(session.id, UNDO_DEPTH)) {
    if (run.first_seq < outline.firstSeq)
      throw invalid("the last turn is part of a summary now, so it cannot be left out");
    const rows = transcript.range(session.id, run.first_seq, run.last_seq).filter((row) => outline.shows(row));
    effects.unshift(...results(rows).filter(({ changed }) => changed));
    const message = rows.find(({ entry }) => entry.role === "user")?.entry;
    if (message?.role !== "user") continue;
    transcript.append(tx, session.id, null, skipping(run.first_seq, session.nextSeq));
    approvals.withdrawAll(session.id);
    return { text: message.content, effects };
  }
  throw invalid("there is no turn to undo");
}
