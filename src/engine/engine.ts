// The service that channels and features call. Its synchronous methods are transactions of their own,
// or part of the caller's, so "mark the reminder and post it" is one commit.
import { AthenaError, invalid } from "../base/errors.ts";
import { type FileData, isLarge } from "../store/blobs.ts";
import type { Output } from "../store/entries.ts";
import type { Address, Origin } from "../store/inbox.ts";
import type { Session, SessionKind } from "../store/sessions.ts";
import type { User } from "../store/users.ts";
import { Admission, type Size } from "./admission.ts";
import { retryInput, type Undone, undoTurn } from "./amend.ts";
import { type Answer, answerApproval, type Card, cardOf, typedAnswer } from "./approvals.ts";
import { Budget } from "./budget.ts";
import { Contexts } from "./contexts.ts";
import { type Core, chooseModel, currentModel, type Foundations } from "./core.ts";
import { type Carrier, Courier } from "./courier.ts";
import { deleteChats, deleteSession } from "./deletion.ts";
import { Events, type Listener } from "./events.ts";
import type { Receipt } from "./feature.ts";
import { endRun } from "./lifecycle.ts";
import { type Aside, callAside } from "./model-call.ts";
import { follow, type Outcome, runOf } from "./outcome.ts";
import { type Post, post, push } from "./outputs.ts";
import { Runner } from "./runner.ts";
import { trustOf } from "./tool-context.ts";
import { Toolbox } from "./toolbox.ts";

export const MAX_TEXT_BYTES = 2 * 1024 * 1024;

export interface Message {
  user: User;
  sessionId: string;
  origin: Origin;
  /** Only what the user typed or said. */
  text: string;
  /** What the channel adds for the model. Fence whatever is someone else's, and set `taints`. */
  context?: string;
  taints?: boolean;
  /** Pass the message to `writeAhead` first, or a large one holds everyone up. */
  attachments?: readonly FileData[];
  /** A second message with the same key in this session joins the first. */
  key?: string;
  /** Joins a run in progress instead of waiting for its own. */
  steers?: boolean;
  sentAt?: number;
}

export interface Arriving extends Pick<Message, "user" | "key" | "attachments"> {
  /** Absent if the session is yet to be made. */
  sessionId: string | undefined;
}

export interface TaskOrder {
  parent: Session;
  kind: Exclude<SessionKind, "chat" | "scratch">;
  /** Heads its result in the chat. */
  title: string;
  /** A prompt for the model, or for a `job` its single call. */
  work: { prompt: string } | { tool: string; arguments: object };
  /** The user has approved its use of the internet. */
  opensNetwork?: boolean;
  traceparent?: string;
}

export class Engine {
  readonly budget: Budget;
  readonly contexts: Contexts;
  readonly events: Events;
  readonly toolbox = new Toolbox();
  readonly #core: Core;
  readonly #runner: Runner;
  readonly #admission: Admission;
  #closedBecause: string | undefined = "Athena is starting";

  constructor(foundations: Foundations) {
    const { store, config, peers, log } = foundations;
    this.budget = new Budget(store, config);
    this.contexts = new Contexts(store.transcript);
    this.events = new Events(store.db, peers, log);
    this.#core = {
      ...foundations,
      budget: this.budget,
      contexts: this.contexts,
      events: this.events,
      toolbox: this.toolbox,
    };
    this.#runner = new Runner(this.#core);
    this.#admission = new Admission(this.#core, config.ATHENA_MESSAGES_PER_MINUTE, () => this.#runner.activeRuns);
  }

  /** Starts taking inputs, and adopts what dead processes left in the sessions that `adopts` picks. */
  open(adopts: (session: Session) => boolean): void {
    this.#closedBecause = undefined;
    this.#runner.adopt(adopts);
  }

  /** Takes no more inputs, and resolves once those that it took have run. */
  drain(): Promise<void> {
    this.#closedBecause = "Athena is shutting down";
    this.#runner.adopt(() => false);
    return this.#runner.idle();
  }

  idle(): Promise<void> {
    return this.#runner.idle();
  }

  /** Lets go of the runs in flight, which the next process resumes. */
  abandon(): Promise<void> {
    this.#closedBecause = "Athena is shutting down";
    return this.#runner.abandon();
  }

  #transaction<T>(work: () => T): T {
    return this.#core.store.db.transaction(work);
  }

  #refuseIfClosed(): void {
    if (this.#closedBecause) throw new AthenaError("unavailable", `${this.#closedBecause}; send it again in a moment`);
  }

  #admit(user: User, sessionId: string, size?: Size): void {
    this.#refuseIfClosed();
    this.#admission.admit(user, sessionId, size);
  }

  /**
   * Writes a message's large files, so that accepting it takes no time; dispose of the result after that. It writes
   * nothing for one that would be refused or join another.
   */
  writeAhead({ user, sessionId, key, attachments = [] }: Arriving): Promise<AsyncDisposable> {
    const { store, peers } = this.#core;
    const wouldBeStored = (): boolean => {
      try {
        this.#refuseIfClosed();
        if (sessionId !== undefined) store.sessions.owned(user, sessionId);
        this.#admission.check(user, sessionId ?? "", { textBytes: 0, hasFiles: true });
      } catch (error) {
        if (error instanceof AthenaError) return false;
        throw error;
      }
      return key === undefined || store.inbox.withKey(sessionId ?? "", key) === undefined;
    };
    return store.blobs.writeAhead(attachments.some(isLarge) && wouldBeStored() ? attachments : [], peers.id);
  }

  /** Stores a message for its turn. `submit` is the same, sharing its commit with others. */
  accept(message: Message): Receipt {
    return this.#transaction(() => this.#accept(message));
  }

  submit(message: Message): Promise<Receipt> {
    return this.#core.store.db.commit(() => this.#accept(message));
  }

  #accept({ user, sessionId, origin, text, context, taints, attachments = [], key, steers, sentAt }: Message): Receipt {
    const { store, clock } = this.#core;
    const session = store.sessions.owned(user, sessionId);
    if (session.parentId !== null) throw invalid("a task takes no messages; write to its chat");
    const earlier = key === undefined ? undefined : store.inbox.withKey(sessionId, key);
    if (earlier !== undefined) return { sessionId, inputId: earlier };
    if (text.trim() === "" && !context && attachments.length === 0) throw invalid("the text must not be empty");
    const textBytes = Buffer.byteLength(text);
    if (textBytes > MAX_TEXT_BYTES) throw new AthenaError("too_large", "the text is over 2 MB");
    const answer = typedAnswer(text);
    const confirmed = answer && this.#answer(user, answer, origin, key).follow;
    if (confirmed) return confirmed;
    this.#admit(user, sessionId, {
      textBytes: textBytes + Buffer.byteLength(context ?? ""),
      hasFiles: attachments.length > 0,
    });
    const files =
      attachments.length > 0 ? attachments.map((file) => store.blobs.addPassing(sessionId, file)) : undefined;
    const said = {
      text: text.toWellFormed(),
      context: context?.toWellFormed(),
      attachments: files,
      sentAt: sentAt ?? clock.now(),
    };
    // A file is someone else's text as far as Athena can tell.
    return this.#runner.enqueue(
      session,
      { kind: "message", origin, ...said, taints: taints || files !== undefined, steers },
      key,
    );
  }

  /** Waits for an input's run. Throws `model` if it failed, and `storage` if it cannot be saved for now. */
  follow(receipt: Receipt, listener?: Listener): Promise<Outcome> {
    return follow(this.#core, this.#runner, receipt, listener);
  }

  /** The session's newest input, if it has not finished yet. */
  unfinished(sessionId: string): Receipt | undefined {
    const { inbox, runs } = this.#core.store;
    const inputId = inbox.lastWaiting(sessionId);
    if (inputId !== undefined) return { sessionId, inputId };
    const run = runs.live(sessionId);
    return run && { sessionId, runId: run.id };
  }

  /** What the model has written so far of its next message in an input's run. */
  draft(receipt: Receipt): string {
    const live = this.#core.store.runs.live(receipt.sessionId);
    return live?.id === runOf(this.#core, receipt) ? this.events.draft(receipt.sessionId) : "";
  }

  /** Ends the session's run at once, in whichever process it is. False if there was none. */
  stop(sessionId: string): boolean {
    return this.#transaction(() => {
      const run = this.#core.store.runs.live(sessionId);
      if (run) endRun(this.#core, run, { status: "stopped" });
      return run !== undefined;
    });
  }

  /** The user's stop in a chat: it ends the turn, and the jobs that the chat started. False if there was neither. */
  stopWithJobs(sessionId: string): boolean {
    return this.#transaction(() => {
      const jobs = this.#core.store.sessions.children(sessionId).filter(({ kind }) => kind === "job");
      return [sessionId, ...jobs.map(({ id }) => id)].map((id) => this.stop(id)).includes(true);
    });
  }

  retry(user: User, sessionId: string, origin: Origin): Receipt {
    return this.#transaction(() => {
      const session = this.#core.store.sessions.owned(user, sessionId);
      const input = retryInput(this.#core, session, origin);
      this.#admit(user, sessionId);
      return this.#runner.enqueue(session, input);
    });
  }

  undo(user: User, sessionId: string): Undone {
    return this.#transaction(() => undoTurn(this.#core, this.#core.store.sessions.owned(user, sessionId)));
  }

  /** Stops its runs and its tasks', and takes everything under it except its spend. */
  deleteSession(user: User, sessionId: string): void {
    this.#transaction(() => deleteSession(this.#core, this.#core.store.sessions.owned(user, sessionId)));
  }

  /** The same without holding others up, however many tasks they have had. */
  deleteChats(chats: readonly Session[]): Promise<void> {
    return deleteChats(this.#core, chats);
  }

  approvals(user: User): Card[] {
    return this.#core.store.approvals.open(user.id).map(cardOf);
  }

  /** Throws `not_found` unless the approval is this user's, unused and in time. `follow` is the run of an approved call. */
  answer(user: User, answer: Answer, origin: Origin): { card: Card; follow?: Receipt } {
    return this.#transaction(() => this.#answer(user, answer, origin));
  }

  #answer(user: User, answer: Answer, origin: Origin, key?: string): { card: Card; follow?: Receipt } {
    this.#refuseIfClosed();
    const { approval, input } = answerApproval(this.#core, user, answer, origin);
    return {
      card: cardOf(approval),
      follow: input && this.#runner.enqueue(this.#core.store.sessions.owned(user, approval.sessionId), input, key),
    };
  }

  /** Runs work in a new child session. Its result is posted to the parent. */
  startTask({ parent, kind, title, work, opensNetwork, traceparent }: TaskOrder): Session {
    const { store, clock } = this.#core;
    return this.#transaction(() => {
      const task = store.sessions.createChild(parent, kind, title);
      if (opensNetwork) store.sessions.openNetwork(task.id);
      const origin = { transport: kind, traceparent };
      this.#runner.enqueue(
        task,
        "prompt" in work
          ? { kind: "message", origin, text: work.prompt, sentAt: clock.now() }
          : { kind: "call", origin, tool: work.tool, arguments: JSON.stringify(work.arguments) },
      );
      return task;
    });
  }

  /** Unprompted output: to the chat, and to the user's pushing channel if they have one. */
  post(session: Session, what: Post): void {
    this.#transaction(() => post(this.#core, session, what));
  }

  /** Queues output for a pushing channel without touching any transcript. */
  push(to: Address, output: Output): void {
    this.#transaction(() => push(this.#core, to, null, output));
  }

  deliver(carrier: Carrier): Courier {
    return new Courier(this.#core, carrier);
  }

  /** One model call outside any turn, checked against the budget and charged to it. */
  callAside(aside: Aside): Promise<string> {
    return callAside(this.#core, aside);
  }

  /** Whether the session is tainted, and whether it may reach the internet, right now. */
  trust(sessionId: string): { tainted: boolean; online: boolean } {
    const session = this.#core.store.sessions.find(sessionId);
    return session ? trustOf(session, this.#core.config) : { tainted: true, online: false };
  }

  /** The model of a session, which may have its own. */
  modelOf(session: Session): string {
    return session.model ?? this.model;
  }

  get model(): string {
    return currentModel(this.#core);
  }

  chooseModel(model: string | undefined): void {
    this.#transaction(() => chooseModel(this.#core, model));
  }
}
