import type { ToolSpec } from "../../model/provider.ts";
import type { Marker } from "../../store/entries.ts";
import type { Session } from "../../store/sessions.ts";
import type { Row, Transcript } from "../../store/transcript.ts";
import { userWithId } from "../../store/users.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { Context, type ContextView } from "./context.ts";
import { Outline } from "./outline.ts";

const MAX_CACHED = 128;
const MAX_CACHED_BYTES = 16 * 1024 * 1024;
const PLAIN_PROMPT = "Do as the messages ask. The time in brackets before a message is no part of it.";

interface Prompt {
  text: string;
  /** The names of the features that the user had when it was written. */
  features: string;
}

/** The contexts of recently active sessions. */
export class Contexts {
  /** Least recently used first. */
  readonly #cached = new Map<string, { context: Context; revision: number; weight: number; system?: Prompt }>();
  #weight = 0;

  constructor(
    private readonly transcript: Transcript,
    private readonly toolbox: Toolbox,
    private readonly preamble: string,
  ) {}

  /** The session's context as of `session` at least. `recent` spares a query when it holds the newest rows. */
  of(session: Session, recent: readonly Row[] = []): Context {
    const cached = this.#cached.get(session.id);
    this.forget(session.id);
    const usable = cached?.revision === session.revision && this.#catchUp(cached.context, session, recent);
    const context = usable ? cached.context : this.build(session);
    this.#cached.set(session.id, {
      context,
      revision: session.revision,
      weight: context.weight,
      system: cached?.system,
    });
    this.#weight += context.weight;
    for (const oldest of this.#cached.keys()) {
      if (oldest === session.id || (this.#cached.size <= MAX_CACHED && this.#weight <= MAX_CACHED_BYTES)) break;
      this.forget(oldest);
    }
    return context;
  }

  /** What comes before the messages. The system prompt holds still while the session is active, unless a feature comes or goes. */
  prefix(session: Session, { outline }: ContextView): { system: string; tools: ToolSpec[] } {
    if (session.kind === "plain") return { system: PLAIN_PROMPT, tools: [] };
    const user = userWithId(session.userId);
    const cached = this.#cached.get(session.id);
    const features = this.toolbox
      .featuresOf(user)
      .map(({ name }) => name)
      .join();
    const kept = cached?.system?.features === features ? cached.system.text : undefined;
    const system = kept ?? this.toolbox.systemPrompt(this.preamble, user, session);
    if (cached) cached.system = { text: system, features };
    return { system, tools: this.toolbox.offered(user, session, outline).map((tool) => tool.spec()) };
  }

  /** Called when a run has ended. A chat's context takes its last rows, to spare the next run a query, and a task's is dropped. */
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
    const outline = new Outline([
      ...this.transcript.markers(session.id).filter(({ seq }) => seq < session.nextSeq),
      ...trialRows,
    ]);
    const rows = this.transcript.range(session.id, outline.firstSeq, session.nextSeq - 1);
    return new Context(outline, [...rows, ...trialRows], session.nextSeq);
  }

  /** The rows that stand in the session's context word for word. */
  shownRows(session: Session): Row[] {
    const { outline } = this.of(session);
    return this.transcript.range(session.id, outline.firstSeq, session.nextSeq - 1).filter((row) => outline.shows(row));
  }

  forget(sessionId: string): void {
    this.#weight -= this.#cached.get(sessionId)?.weight ?? 0;
    this.#cached.delete(sessionId);
  }
}
