// Decides which runs this process drives: those of the inputs that it accepted, and those of dead processes.

import { HOUR, SECOND } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import type { Tx } from "../../store/db.ts";
import type { Input } from "../../store/inbox.ts";
import type { LiveRun } from "../../store/runs.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row } from "../../store/transcript.ts";
import type { Core } from "../core.ts";
import { PEER_LOST } from "../peers.ts";
import { Share } from "../shares.ts";
import { beginRun, endRun } from "./lifecycle.ts";
import { driveRun } from "./loop.ts";
import { actionsTaken, retryHint } from "./progress.ts";
import { Superseded, Turn } from "./turn.ts";

const SHUTTING_DOWN = "Athena is shutting down";
const MAX_DEAD_MS = HOUR;
const MAX_IDLE_ADOPTIONS = 3;
/** Made once, since an error with a stack for every run is costly. */
const ENDED = new Superseded("the run has ended");

/** Names an accepted input: by its run if that began at once, or else by its row in the inbox. */
export type Receipt = { sessionId: string } & ({ runId: string } | { inputId: number });

export class Runner {
  /** The runs that this process is driving, by user. */
  readonly running = new Share({ each: 2000, guests: 2000 });
  readonly #driving = new Map<string, { turn: Turn; controller: AbortController }>();
  /** Sessions with an input or a run of this process's, or that it is about to look at. */
  readonly #busy = new Set<string>();
  #adopts: (session: Session) => boolean = () => false;
  #closedBecause: string | undefined = "Athena is starting";
  #abandoned = false;
  #whenIdle: Array<() => void> = [];

  constructor(private readonly core: Core) {
    core.events.watchAll(({ type, sessionId, runId }) => {
      if (type !== "ended") return;
      if (runId !== null) this.#driving.get(runId)?.controller.abort(ENDED);
      this.#wake(sessionId);
    });
    core.peers.on(PEER_LOST, () => this.#sweep());
  }

  /** The rows of a run that this process is driving, as far as it has read them. */
  rowsOf(runId: string): readonly Row[] {
    return this.#driving.get(runId)?.turn.rows ?? [];
  }

  /** Starts taking inputs, and adopts what dead processes left in the sessions that `adopts` picks. */
  open(adopts: (session: Session) => boolean): void {
    this.#closedBecause = undefined;
    this.#adopts = adopts;
    this.#sweep();
  }

  /** Takes no more inputs, and resolves once those that it took have run. */
  drain(): Promise<void> {
    this.open(() => false);
    this.#closedBecause = SHUTTING_DOWN;
    return this.idle();
  }

  refuseIfClosed(): void {
    if (this.#closedBecause) throw new AthenaError("unavailable", `${this.#closedBecause}; send it again in a moment`);
  }

  #sweep(): void {
    for (const sessionId of new Set([...this.core.store.inbox.busySessions(), ...this.#busy])) this.#wake(sessionId);
  }

  #wake(sessionId: string): void {
    const { store, log } = this.core;
    if (this.#abandoned) return;
    if (!store.inbox.isBusy(sessionId)) return this.#setBusy(sessionId, false);
    this.#busy.add(sessionId);
    store.db
      .commit((tx) => this.#claim(tx, sessionId))
      .catch((error: unknown) => {
        log.error(`cannot start a waiting turn yet: ${messageOf(error)}`);
        setTimeout(() => this.#wake(sessionId), 5 * SECOND).unref();
      });
  }

  /** Stores an input. In an idle session its run begins in the same commit. */
  enqueue(tx: Tx, session: Session, input: Input, key?: string): Receipt {
    const { store, peers } = this.core;
    const sessionId = session.id;
    if (this.#abandoned || store.inbox.isBusy(sessionId)) {
      const inputId = store.inbox.add(sessionId, key, peers.id, input);
      this.#claim(tx, sessionId);
      return { sessionId, inputId };
    }
    const { run, first } = beginRun(tx, this.core, session, input);
    if (key !== undefined) store.inbox.addBegun(sessionId, key, peers.id, run.id);
    tx.afterCommit(() => void this.#drive(run, session, [first]));
    return { sessionId, runId: run.id };
  }

  /** Starts or adopts the session's next run, if that falls to this process. */
  #claim(tx: Tx, sessionId: string): void {
    const { store, peers } = this.core;
    const session = store.sessions.find(sessionId);
    const run = session && !this.#abandoned ? this.#nextRun(tx, session) : undefined;
    const busy =
      run !== undefined || store.inbox.holdsAny(sessionId, peers.id) || store.runs.live(sessionId)?.owner === peers.id;
    tx.afterCommit(() => {
      if (session && run) void this.#drive(run, session);
      this.#setBusy(sessionId, busy);
    });
  }

  #nextRun(tx: Tx, session: Session): LiveRun | undefined {
    const { store, peers, events } = this.core;
    // An input of ours must not wait for ever behind a dead process's.
    const inherits = (owner: string): boolean =>
      !store.processes.has(owner) && (this.#adopts(session) || store.inbox.holdsAny(session.id, peers.id));
    const live = store.runs.live(session.id);
    if (!live) {
      const next = store.inbox.next(session.id);
      if (!next || (next.owner !== peers.id && !inherits(next.owner))) return undefined;
      const { run } = beginRun(tx, this.core, session, next.input);
      store.inbox.assign(next.id, run.id);
      return run;
    }
    if (live.owner === peers.id || !inherits(live.owner) || this.#closeIfHopeless(tx, live, session)) return undefined;
    events.emit({ type: "reset", sessionId: session.id, runId: live.id });
    events.emit({ type: "started", sessionId: session.id, runId: live.id });
    return store.runs.adopt(live, peers.id);
  }

  /** Acting on an hour-old request would surprise the user, and a run that keeps killing its process must not go on doing so. */
  #closeIfHopeless(tx: Tx, run: LiveRun, session: Session): boolean {
    const { store, clock } = this.core;
    const isStale = clock.now() - run.steppedAt > MAX_DEAD_MS;
    if (!isStale && run.idleAdoptions < MAX_IDLE_ADOPTIONS) return false;
    const why = isStale ? "Athena was down for over an hour" : "Athena went down each time it tried to resume";
    const done = actionsTaken(store.transcript.range(run.sessionId, run.firstSeq));
    const message = `An interrupted turn was not finished, because ${why}. ${done}${retryHint(session)}`;
    endRun(tx, this.core, run, { status: "error", failure: { kind: "abandoned", message } });
    return true;
  }

  async #drive(run: LiveRun, session: Session, rows: Row[] = []): Promise<void> {
    const controller = new AbortController();
    const turn = new Turn(this.core, run, session, rows, controller.signal);
    this.#driving.set(run.id, { turn, controller });
    this.#busy.add(session.id);
    try {
      using _counted = this.running.hold(turn.user);
      await driveRun(turn);
    } catch (error) {
      if (!(error instanceof Superseded || controller.signal.aborted))
        this.core.log.error(`a turn could not be closed: ${messageOf(error)}`, { run: run.id });
    }
    this.#driving.delete(run.id);
    this.#settle();
  }

  #setBusy(sessionId: string, busy: boolean): void {
    if (busy) this.#busy.add(sessionId);
    else this.#busy.delete(sessionId);
    this.#settle();
  }

  #settle(): void {
    if ((this.#busy.size === 0 || this.#abandoned) && this.#driving.size === 0)
      for (const resolve of this.#whenIdle.splice(0)) resolve();
  }

  /** Resolves once everything that this process accepted has run. */
  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#whenIdle.push(resolve);
      this.#settle();
    });
  }

  /** Lets go of every run without ending it. Another process, or the next start, carries on. */
  abandon(): Promise<void> {
    this.#closedBecause = SHUTTING_DOWN;
    this.#abandoned = true;
    for (const { controller } of this.#driving.values()) controller.abort();
    return this.idle();
  }
}
