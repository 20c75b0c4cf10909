import type { Tx } from "../../store/db.ts";
import type { Entry, Output } from "../../store/entries.ts";
import type { LiveRun } from "../../store/runs.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";
import { type User, userWithId } from "../../store/users.ts";
import type { Context } from "../context/context.ts";
import type { Core } from "../core.ts";
import { show } from "../delivery/outputs.ts";

/** The run was stopped, deleted or adopted. Whoever did that has closed it, so there is nothing left to write. */
export class Superseded extends Error {}

/** A run as this process drives it: its view of the transcript, and its fenced way to add to it. */
export class Turn {
  readonly user: User;
  /** Says which session and run an event is about. */
  readonly ids: { sessionId: string; runId: string };
  /** Follows a fallback for the rest of the run. */
  model: string;
  modelCalls: number;
  filesSent = 0;
  traceparent: string | undefined;

  constructor(
    readonly core: Core,
    readonly run: LiveRun,
    public session: Session,
    /** The session's rows since the run began: all of them as of the last `refresh`, and its own since. */
    readonly rows: Row[],
    readonly signal: AbortSignal,
  ) {
    this.user = userWithId(session.userId);
    this.ids = { sessionId: run.sessionId, runId: run.id };
    this.model = run.model;
    this.modelCalls = run.modelCalls;
  }

  /** Reads what has been committed since the last time. */
  refresh(): void {
    const { sessions, transcript } = this.core.store;
    const session = sessions.find(this.run.sessionId);
    if (!session || this.signal.aborted) throw new Superseded();
    if (session.revision !== this.session.revision) this.rows.length = 0;
    this.session = session;
    const from = this.run.firstSeq + this.rows.length;
    if (from < session.nextSeq) this.rows.push(...transcript.range(session.id, from, session.nextSeq - 1));
  }

  get context(): Context {
    return this.core.contexts.of(this.session, this.rows);
  }

  /** Commits one step, if the run is still this process's. A full disk or a lock is waited out, so no paid-for step is lost. */
  async commit(step: (tx: Tx) => void): Promise<void> {
    const { store, events, log } = this.core;
    const fenced = (tx: Tx): void => {
      if (!store.runs.step(this.run)) throw new Superseded();
      step(tx);
    };
    await store.db.commitPatiently(fenced, this.signal, ({ message }, failures) => {
      if (failures === 0) log.error(`a turn cannot be saved: ${message}`, { run: this.run.id });
      events.emit({ type: "stalled", ...this.ids, message: `${message}. The turn carries on once it can be saved.` });
    });
  }

  /** Keeps the new rows in `rows` too, so that `refresh` has to read only those of other writers. */
  append(tx: Tx, ...entries: readonly Entry[]): void {
    for (const entry of entries) {
      const row = this.core.store.transcript.append(tx, this.run.sessionId, this.run.id, entry);
      tx.afterCommit(() => {
        if (row.seq === this.run.firstSeq + this.rows.length) this.rows.push(row);
      });
    }
  }

  show(tx: Tx, output: Output): void {
    show(tx, this.core, this.session, this.run.id, output);
  }
}
