// A user's messages: taking one in, following its run, and going back on it.
import { AthenaError, invalid } from "../../base/errors.ts";
import type { FileData } from "../../store/blobs.ts";
import type { Tx } from "../../store/db.ts";
import type { Origin } from "../../store/inbox.ts";
import type { User } from "../../store/users.ts";
import type { Core } from "../core.ts";
import type { Listener } from "../delivery/events.ts";
import { endRun } from "../run/lifecycle.ts";
import type { Receipt, Runner } from "../run/runner.ts";
import { typedAnswer } from "../tools/approvals.ts";
import { Admission } from "./admission.ts";
import { retryInput, type Undone, undoTurn } from "./amend.ts";
import type { Cards } from "./cards.ts";
import { follow, type Outcome, runOf } from "./outcome.ts";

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
  /** Shown to the user beside the message, and not to the model. */
  notice?: string;
  attachments?: readonly FileData[];
  /** A second message with the same key in this session joins the first. */
  key?: string;
  /** Joins a run in progress instead of waiting for its own. */
  steers?: boolean;
  sentAt?: number;
}

export class Turns {
  readonly #admission: Admission;

  constructor(
    private readonly core: Core,
    private readonly runner: Runner,
    private readonly cards: Cards,
  ) {
    this.#admission = new Admission(core, runner);
  }

  /** Stores a message for its turn. `submit` is the same, sharing its commit with others. */
  accept(message: Message): Receipt {
    return this.core.store.db.transaction((tx) => this.#accept(tx, message));
  }

  submit(message: Message): Promise<Receipt> {
    return this.core.store.db.commit((tx) => this.#accept(tx, message));
  }

  #accept(tx: Tx, message: Message): Receipt {
    const { user, sessionId, origin, text, context, taints, attachments = [], key, steers, sentAt } = message;
    const { store, clock } = this.core;
    const session = store.sessions.owned(user, sessionId);
    if (session.parentId !== null) throw invalid("a task takes no messages; write to its chat");
    const earlier = key === undefined ? undefined : store.inbox.withKey(sessionId, key);
    if (earlier !== undefined) return { sessionId, inputId: earlier };
    if (text.trim() === "" && !context && attachments.length === 0) throw invalid("the text must not be empty");
    const textBytes = Buffer.byteLength(text);
    if (textBytes > MAX_TEXT_BYTES) throw new AthenaError("too_large", "the text is over 2 MB");
    const answer = typedAnswer(text);
    if (answer) return this.cards.answer(user, answer, origin, key).follow;
    this.#admission.admit(user, sessionId, textBytes + Buffer.byteLength(context ?? ""), attachments.length);
    const files =
      attachments.length > 0 ? attachments.map((file) => store.blobs.addPassing(sessionId, file)) : undefined;
    const said = { text: text.toWellFormed(), context: context?.toWellFormed(), sentAt: sentAt ?? clock.now() };
    // A file is someone else's text as far as Athena can tell.
    const brought = { attachments: files, taints: taints || files !== undefined, notice: message.notice };
    return this.runner.enqueue(tx, session, { kind: "message", origin, ...said, ...brought, steers }, key);
  }

  /** Waits for an input's run. Throws `model` if it failed, and `storage` if it cannot be saved for now. */
  follow(receipt: Receipt, listener?: Listener): Promise<Outcome> {
    return follow(this.core, this.runner, receipt, listener);
  }

  /** The session's newest input, if it has not finished yet. */
  unfinished(sessionId: string): Receipt | undefined {
    const { inbox, runs } = this.core.store;
    const inputId = inbox.lastWaiting(sessionId);
    if (inputId !== undefined) return { sessionId, inputId };
    const run = runs.live(sessionId);
    return run && { sessionId, runId: run.id };
  }

  /** What the model has written so far of its next message in an input's run. */
  draft(receipt: Receipt): string {
    const live = this.core.store.runs.live(receipt.sessionId);
    return live?.id === runOf(this.core, receipt) ? this.core.events.draft(receipt.sessionId) : "";
  }

  /** Ends the session's run at once, in whichever process it is. False if there was none. */
  stop(sessionId: string): boolean {
    const { db, runs } = this.core.store;
    return db.transaction((tx) => {
      const run = runs.live(sessionId);
      if (run) endRun(tx, this.core, run, { status: "stopped" });
      return run !== undefined;
    });
  }

  /** The user's stop in a chat: it ends the turn, and those of the chat's tasks that stop with it. False if nothing ran. */
  stopChat(sessionId: string): boolean {
    const { store, hooks } = this.core;
    return store.db.transaction(() => {
      const tasks = store.sessions
        .children(sessionId)
        .filter((task) => hooks.some((hook) => hook.stopsWithChat?.(task)));
      return [sessionId, ...tasks.map(({ id }) => id)].map((id) => this.stop(id)).includes(true);
    });
  }

  retry(user: User, sessionId: string, origin: Origin): Receipt {
    const { db, sessions } = this.core.store;
    return db.transaction((tx) => {
      const session = sessions.owned(user, sessionId);
      const input = retryInput(this.core, session, origin);
      this.#admission.admit(user, sessionId);
      return this.runner.enqueue(tx, session, input);
    });
  }

  undo(user: User, sessionId: string): Undone {
    const { db, sessions } = this.core.store;
    return db.transaction((tx) => undoTurn(tx, this.core, sessions.owned(user, sessionId)));
  }
}
