import { invalid } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import type { Session } from "../../store/sessions.ts";
import type { OpenCall } from "../run/progress.ts";
import type { Turn } from "../run/turn.ts";
import type { ToolContext } from "./tool.ts";

const MAX_FILES_PER_RUN = 10;

export function trustOf(session: Session, config: Config, now: number): { tainted: boolean; online: boolean } {
  const tainted = config.ATHENA_TAINT && session.tainted === 1;
  const isHeld = tainted || (config.ATHENA_TAINT && session.reach !== null);
  return { tainted, online: !isHeld || session.openUntil > now };
}

export function toolContext(
  turn: Turn,
  call: OpenCall,
  signal: AbortSignal,
  traceparent: string | undefined,
): ToolContext {
  const { core, user, session, ids } = turn;
  const { db, blobs } = core.store;
  return {
    user,
    session,
    runId: ids.runId,
    ...trustOf(session, core.config, core.clock.now()),
    approved: call.approved,
    signal,
    traceparent,
    notify: (text, buttons) => db.transaction((tx) => turn.show(tx, { kind: "notice", text, buttons })),
    async sendFile(data, { caption, photo = false } = {}) {
      if (turn.filesSent >= MAX_FILES_PER_RUN) throw invalid(`a turn may send at most ${MAX_FILES_PER_RUN} files`);
      await db.commit((tx) => {
        signal.throwIfAborted();
        const file = blobs.addForUser(session.parentId ?? session.id, data);
        turn.show(tx, { kind: "file", file, caption, photo });
      });
      turn.filesSent++;
    },
    progress(text) {
      core.events.emit({ type: "progress", ...ids, text });
      if (session.parentId)
        core.events.emit({
          type: "progress",
          sessionId: session.parentId,
          runId: null,
          text: `${session.name}: ${text}`,
        });
    },
  };
}
