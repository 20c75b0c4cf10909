import type { Marker } from "../store/entries.ts";
import type { Session } from "../store/sessions.ts";
import type { Row, Transcript } from "../store/transcript.ts";
import { Context } from "./context.ts";
import { Steering } from "./steering.ts";

const MAX_CACHED = 128;
const MAX_CACHED_BYTES = 16 * 1024 * 1024;

/** The contexts of recently active sessions. Use it outside transactions, so that it holds only committed rows. */
export class Contexts {
  /** Least recently used first. */
  readonly #cached = new Map<string, { context: Context; revision: number; weight: number }>();
  #weight = 0;

  constructor(private readonly transcript: Transcript) {}

  /** The session's context as of `session` at least. `recent` spares a query when it holds the newest rows. */
  of(session: Session, recent: readonly Row[] = []): Context {
    const cached = this.#cached.get(session.id);
    this.forget(session.id);
    const usable = cached?.revision === session.revision && this.#catchUp(cached.context, session, recent);
    const context = usable ? cached.context : this.build(session);
    context.system ??= cached?.context.system;
    this.#cached.set(session.id, { context, revision: session.revision, weight: context.weight });
    this.#weight += context.weight;
    for (const oldest of this.#cached.keys()) {
      if (oldest === session.id || (this.#cached.size <= MAX_CACHED && this.#weight <= MAX_CACHED_BYTES)) break;
      this.forget(oldest);
    }
    return context;
  }

  /** After a run. A chat's context gets the run's last rows, so that the next need not read them; a task's is let go. */
  settle(session: Session, recent: readonly Row[]): void {
    if (session.parentId !== null) return this.forget(session.id);
    const last = recent.at(-1);
    const isCached = this.#cached.get(session.id)?.revision === session.revision;
    if (last && isCached) this.of({ ...session, nextSeq: last.seq + 1 }, recent);
  }

  #catchUp(context: Context, session: Session, recent: readonly Row[]): boolean {
    if (context.nextSeq >= session.nextSeq) return true;
    const start = context.nextSeq - (recent[0]?.seq ?? Infinity);
    const rows =
      start >= 0 ? recent.slice(start) : this.transcript.range(session.id, context.nextSeq, session.nextSeq - 1);
    return rows.every((row) => context.extend(row));
  }

  /** A context that is not cached, as if `trial` had been appended to the transcript. */
  build(session: Session, trial: readonly Marker[] = []): Context {
    const trialRows = trial.map(
      (entry, index): Row => ({ seq: session.nextSeq + index, runId: null, createdAt: 0, entry }),
    );
    const steering = new Steering([
      ...this.transcript.markers(session.id).filter(({ seq }) => seq < session.nextSeq),
      ...trialRows,
    ]);
    const rows = this.transcript.range(session.id, steering.firstSeq, session.nextSeq - 1);
    return new Context(steering, [...rows, ...trialRows], session.nextSeq);
  }

  /** The rows that stand in the session's context word for word. */
  shownRows(session: Session): Row[] {
    const { steering } = this.of(session);
    return this.transcript
      .range(session.id, steering.firstSeq, session.nextSeq - 1)
      .filter((row) => steering.shows(row));
  }

  forget(sessionId: string): void {
    this.#weight -= this.#cached.get(sessionId)?.weight ?? 0;
    this.#cached.delete(sessionId);
  }
}
