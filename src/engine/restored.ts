// What was unfinished in a backup has very likely finished since, so none of it may run again by itself.
import { excerpt } from "../base/text.ts";
import type { Tx } from "../store/db.ts";
import type { LiveRun } from "../store/runs.ts";
import type { Core } from "./core.ts";
import { beginRun, endRun } from "./run/lifecycle.ts";
import { actionsTaken } from "./run/progress.ts";

const QUOTED_BYTES = 200;

function close(tx: Tx, core: Core, run: LiveRun, state: "under way" | "waiting"): void {
  const rows = core.store.transcript.range(run.sessionId, run.firstSeq);
  const [request] = rows.flatMap(({ entry }) => (entry.role === "user" ? entry.content : []));
  const what = request ? `"${excerpt(request, QUOTED_BYTES)}"` : "a turn";
  const done = state === "under way" ? ` Up to the backup: ${actionsTaken(rows)}` : "";
  const message = `Athena was restored from a backup in which ${what} was still ${state}.${done} It may have been carried out after that, so it will not run now. Check before you ask again.`;
  endRun(tx, core, run, { status: "error", failure: { kind: "abandoned", message } });
}

/** Ends every run and waiting input, each with a notice to its user. Returns how many there were. */
export function closeUnfinished(tx: Tx, core: Core): number {
  const { inbox, runs, sessions } = core.store;
  let closed = 0;
  for (const sessionId of inbox.busySessions()) {
    const live = runs.live(sessionId);
    if (live) {
      close(tx, core, live, "under way");
      closed++;
    }
    for (;;) {
      const [next, session] = [inbox.next(sessionId), sessions.find(sessionId)];
      if (!next || !session) break;
      const { run } = beginRun(tx, core, session, next.input);
      inbox.assign(next.id, run.id);
      close(tx, core, run, "waiting");
      closed++;
    }
  }
  return closed;
}
