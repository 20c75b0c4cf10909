import { AthenaError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { parseSlash, runSlash } from "../../channels/slash/dispatch.ts";
import type { Receipt } from "../../engine/run/runner.ts";
import type { Answer, Card } from "../../engine/tools/approvals.ts";
import type { App } from "../../features/app.ts";
import { explainStorage } from "../../store/db.ts";
import type { Session } from "../../store/sessions.ts";
import type { User } from "../../store/users.ts";
import { print, remark } from "../print.ts";
import type { Said } from "./piped.ts";
import { Screen } from "./screen.ts";

const ORIGIN = { transport: "cli" };
const HISTORY_MESSAGES = 400;
const MISSED_SHOWN = 20;

/** A user at a terminal, in one session at a time. Its methods give false for a turn that did not finish well. */
export class Conversation {
  /** Cards that the last turn showed, for the REPL to ask about. */
  cards: Card[] = [];
  /** Wraps output that nobody asked for, so that the REPL can put its prompt back. */
  interject = (show: () => void): void => show();
  onSwitch = (): void => {};
  readonly #screen: Screen;
  #following: Receipt | undefined;

  constructor(
    private readonly app: Pick<
      App,
      "store" | "config" | "events" | "runner" | "turns" | "cards" | "features" | "commands"
    >,
    private readonly user: User,
    public session: Session,
  ) {
    this.#screen = new Screen(app);
    app.events.watchAll((event) => {
      if (event.runId !== null || event.type === "ended") return;
      // Reminders go to the user's current chat, which need not be the one that is open here.
      if (event.sessionId === this.session.id || this.#isCurrent(event.sessionId))
        this.interject(() => this.#screen.event(event));
    });
    this.#enter(session);
  }

  #enter(session: Session): void {
    this.session = session;
    this.app.runner.open(({ id, parentId }) => id === session.id || parentId === session.id);
    this.onSwitch();
  }

  #isCurrent(sessionId: string): boolean {
    const { sessions } = this.app.store;
    return sessions.find(sessionId)?.userId === this.user.id && sessions.current(this.user).id === sessionId;
  }

  /** Shows what was posted since the user last wrote here, what waits for their approval, and any warnings. */
  catchUp(): void {
    const { store, cards, features } = this.app;
    const rows = store.transcript.messages(this.session.id, { limit: MISSED_SHOWN });
    for (const { runId, entry } of rows.slice(rows.findLastIndex((row) => row.entry.role === "user") + 1))
      if (runId === null && entry.role === "assistant" && entry.host)
        this.#screen.output({ kind: "notice", text: entry.content });
    for (const card of cards.openFor(this.user)) this.#screen.output(card);
    for (const warning of features.flatMap((feature) => feature.warning?.(this.user) ?? []))
      remark(`warning: ${warning}`);
  }

  /** What the user typed here before, newest first. It comes from the transcript, so deleting a session deletes it. */
  history(): string[] {
    const rows = this.app.store.transcript.messages(this.session.id, { limit: HISTORY_MESSAGES });
    return rows
      .flatMap(({ entry }) => (entry.role === "user" && /^.+$/.test(entry.content) ? entry.content : []))
      .reverse();
  }

  get commandNames(): string[] {
    return ["/help", ...this.app.commands.map(({ name }) => `/${name}`)];
  }

  /** Shows the rest of a turn that was in progress when the session was opened. */
  resume(): Promise<boolean> {
    const receipt = this.app.turns.unfinished(this.session.id);
    if (receipt) this.#screen.aside("· a turn is unfinished; following it");
    return this.#attempt(() => receipt);
  }

  async say(said: Said): Promise<boolean> {
    const { app, user, session } = this;
    const invocation = said.context === undefined && parseSlash(said.text);
    if (!invocation)
      return this.#attempt(() => app.turns.accept({ ...said, user, sessionId: session.id, origin: ORIGIN }));
    let wasRefused = false;
    const finished = await this.#attempt(async () => {
      const call = { user, session: app.store.sessions.find(session.id) ?? session, origin: ORIGIN };
      const { text, buttons = [], switchTo, follow, refused = false } = await runSlash(app.commands, invocation, call);
      wasRefused = refused;
      // A terminal has no buttons. One whose command ends in its label, such as a choice of model, is shown as that command.
      const choices = buttons.flatMap(({ label, command }) => (command.endsWith(label) ? `  ${command}` : []));
      (refused ? remark : print)(printable([text, ...choices].join("\n")));
      if (switchTo) this.#enter(switchTo);
      return follow ?? (switchTo && app.turns.unfinished(switchTo.id));
    });
    return finished && !wasRefused;
  }

  answer(answer: Answer): Promise<boolean> {
    return this.#attempt(() => this.app.cards.answer(this.user, answer, ORIGIN).follow);
  }

  async #attempt(begin: () => Receipt | undefined | Promise<Receipt | undefined>): Promise<boolean> {
    try {
      const begun = begin();
      this.#following = begun instanceof Promise ? await begun : begun;
      // A task's result is posted to its chat, and shown from there.
      if (!this.#following || this.app.store.sessions.find(this.#following.sessionId)?.parentId) return true;
      const outcome = await this.app.turns.follow(this.#following, (event) => this.#screen.event(event));
      this.#screen.outcome(outcome);
      this.cards.push(...outcome.outputs.filter((output) => output.kind === "approval"));
      return outcome.run.status === "ok";
    } catch (thrown) {
      const error = explainStorage(thrown);
      if (!(error instanceof AthenaError)) throw error;
      this.#screen.settle();
      remark(`error: ${error.message}`);
      return false;
    } finally {
      this.#following = undefined;
    }
  }

  /** Stops the turn that is being shown. False if there is none. */
  interrupt(): boolean {
    return this.#following !== undefined && this.app.turns.stop(this.#following.sessionId);
  }

  /** Waits for the tasks that this process started. */
  async close(): Promise<void> {
    const patience = setTimeout(() => remark("Waiting for background work. Ctrl-C leaves it for the next start."), 500);
    await this.app.runner.drain();
    clearTimeout(patience);
  }
}
