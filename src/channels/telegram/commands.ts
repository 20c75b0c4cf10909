// Slash commands in a chat. They skip every queue, and each runs at most once.
import { messageOf } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import type { SlashCommand, SlashReply } from "../../features/slash.ts";
import type { User } from "../../store/users.ts";
import { type Invocation, runSlash } from "../slash/dispatch.ts";
import { originOf } from "./address.ts";
import type { Gatherer } from "./gatherer.ts";
import type { Journal } from "./journal.ts";
import { linkCommands } from "./link.ts";
import { apology, notify } from "./notices.ts";

export class Commands {
  readonly #all: readonly SlashCommand[];
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly app: App,
    private readonly journal: Journal,
    private readonly gatherer: Gatherer,
  ) {
    this.#all = [...app.commands, ...linkCommands(app.store)];
  }

  /** For Telegram's command menu. */
  get menu(): Array<{ command: string; description: string }> {
    const help = { name: "help", summary: "What I am, and my commands" };
    return [...this.#all, help].map(({ name, summary }) => ({ command: name, description: summary }));
  }

  knows({ name }: Invocation): boolean {
    return name === "start" || this.menu.some(({ command }) => command === name);
  }

  /** Inside the transaction that takes its update. What a command does before its first wait commits with that. */
  run(user: User, address: string, invocation: Invocation): void {
    const { store, turns, log } = this.app;
    const session = store.sessions.current(user);
    // A message that is still being fetched is a turn too, as the user sees it.
    if (invocation.name === "stop" && this.gatherer.drop(address)) {
      turns.stopChat(session.id);
      return notify(this.app, address, "Stopped.");
    }
    const id = this.journal.beginCommand(address, invocation.name);
    const reply = runSlash(this.#all, invocation, { user, session, origin: originOf(address) }).catch(
      (error: unknown): SlashReply => ({ text: apology(error, log) }),
    );
    store.db.afterCommit(() => {
      const answering = this.#answer(id, address, reply).finally(() => this.#running.delete(answering));
      this.#running.add(answering);
    });
  }

  async #answer(id: number, address: string, reply: Promise<SlashReply>): Promise<void> {
    const { text, buttons } = await reply;
    try {
      await this.app.store.db.commit(() => {
        this.journal.endCommand(id);
        notify(this.app, address, text, buttons);
      });
    } catch (error) {
      this.app.log.error(`Telegram: a command's answer could not be saved: ${messageOf(error)}`);
    }
  }

  /** Owns up to the commands that an earlier process left unanswered. */
  reportInterrupted(): void {
    this.app.store.db.transaction(() => {
      for (const { address, name } of this.journal.takeUnansweredCommands())
        notify(
          this.app,
          address,
          `I was restarted during /${name}. Check whether it took effect before you repeat it.`,
        );
    });
  }

  async answered(): Promise<void> {
    await Promise.all(this.#running);
  }
}
