import type { Reach } from "../../base/reach.ts";
import type { Session, SessionKind } from "../../store/sessions.ts";
import type { Core } from "../core.ts";
import type { Runner } from "../run/runner.ts";

export interface TaskOrder {
  parent: Session;
  kind: Exclude<SessionKind, "chat" | "scratch" | "plain">;
  /** Heads its result in the chat. */
  title: string;
  /** A prompt for the model, or a call to begin with. */
  work: { prompt: string } | { tool: string; arguments: object };
  /** The sites and secrets that the user approved for it. Without them it has what its chat has. */
  reach?: Reach;
  traceparent?: string;
}

export class Tasks {
  constructor(
    private readonly core: Pick<Core, "store" | "clock">,
    private readonly runner: Runner,
  ) {}

  /** Runs work in a new child session. Its result is posted to the parent. */
  start({ parent, kind, title, work, reach, traceparent }: TaskOrder): Session {
    const { store, clock } = this.core;
    return store.db.transaction((tx) => {
      const task = store.sessions.createChild(parent, kind, title);
      if (reach) store.sessions.confine(task.id, reach);
      const origin = { transport: kind, traceparent };
      this.runner.enqueue(
        tx,
        task,
        "prompt" in work
          ? { kind: "message", origin, text: work.prompt, sentAt: clock.now() }
          : { kind: "call", origin, tool: work.tool, arguments: JSON.stringify(work.arguments) },
      );
      return task;
    });
  }
}
