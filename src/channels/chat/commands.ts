// Slash commands in a chat. They skip every queue, and each runs at most once.
import { messageOf } from "../../base/errors.ts";
import type { SlashCommand, SlashReply } from "../../features/slash.ts";
import type { Tx } from "../../store/db.ts";
import { type Invocation, parseSlash, runSlash } from "../slash/dispatch.ts";
import type { Chat } from "./chat.ts";
import type { Gatherer } from "./gatherer.ts";
import { GROUP_COMMANDS } from "./groups.ts";
import { linkCommands } from "./guests.ts";

function suitsGroups({ ownerOnly, privateOnly }: SlashCommand): boolean {
  return !ownerOnly && !privateOnly;
}

export class Commands {
  readonly #all: readonly SlashCommand[];
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly chat: Chat,
    private readonly gatherer: Gatherer,
  ) {
    this.#all = [...chat.app.commands, ...linkCommands(chat.app.store), ...GROUP_COMMANDS];
  }

  /** For the messenger's command menu. */
  get menu(): Array<{ command: string; description: string }> {
    const help = { name: "help", summary: "What I am, and my commands" };
    return [...this.#all, help].map(({ name, summary }) => ({
      command: name,
      description: summary,
    }));
  }

  knows({ name }: Invocation): boolean {
    return name === "start" || this.menu.some(({ command }) => command === name);
  }

  /** A messenger's other prefix begins only the commands that exist, since ordinary words may start with it too. */
  parse(text: string): Invocation | undefined {
    const prefix = this.chat.messenger.commandPrefix;
    if (prefix === undefined || !text.startsWith(prefix)) return parseSlash(text);
    const invocation = parseSlash(`/${text.slice(prefix.length)}`);
    return invocation && this.knows(invocation) ? invocation : undefined;
  }

  /** Writes the commands in a line as they are typed at this messenger. */
  spell(text: string): string {
    const prefix = this.chat.messenger.commandPrefix;
    if (prefix === undefined) return text;
    return text.replace(/(?<!\S)\/(\w+)(?![\w/])/g, (whole, name: string) =>
      this.knows({ name, args: "" }) ? prefix + name : whole,
    );
  }

  #refusalInGroup(name: string): string | undefined {
    if (name === "allow") return "This group is in already.";
    if (name === "leave") return "Only the owner may use /leave.";
    const isPrivate = this.#all.some((command) => command.name === name && !suitsGroups(command));
    return isPrivate ? `/${name} works only in a private chat with me.` : undefined;
  }

  /** What a command does before its first wait commits together with the event that asked for it. */
  run(tx: Tx, address: string, invocation: Invocation): void {
    const conversation = this.chat.conversationAt(address);
    const isGroup = this.chat.app.store.users.isGroup(conversation.user);
    const refusal = isGroup && this.#refusalInGroup(invocation.name);
    if (refusal) return this.chat.notify(address, refusal);
    // A message that is still being fetched is a turn too, as the user sees it.
    if (invocation.name === "stop" && this.gatherer.drop(tx, address)) {
      this.chat.app.turns.stopChat(conversation.session.id);
      return this.chat.notify(address, "Stopped.");
    }
    const sql = "INSERT INTO chat_commands (channel, address, name) VALUES (?, ?, ?)";
    const id = tx.insert(sql, this.chat.messenger.name, address, invocation.name);
    const reply = runSlash(isGroup ? this.#all.filter(suitsGroups) : this.#all, invocation, conversation).catch(
      (error: unknown): SlashReply => ({ text: this.chat.apology(error) }),
    );
    tx.afterCommit(() => {
      const answering = this.#answer(id, address, reply).finally(() => this.#running.delete(answering));
      this.#running.add(answering);
    });
  }

  async #answer(id: number, address: string, reply: Promise<SlashReply>): Promise<void> {
    const { text, buttons } = await reply;
    try {
      await this.chat.app.store.db.commit((tx) => {
        tx.run("DELETE FROM chat_commands WHERE id = ?", id);
        this.chat.notify(address, text, buttons);
      });
    } catch (error) {
      this.chat.log("error", `a command's answer could not be saved: ${messageOf(error)}`);
    }
  }

  /** Owns up to the commands that an earlier process left unanswered. */
  reportInterrupted(): void {
    const { chat } = this;
    const sql = "DELETE FROM chat_commands WHERE channel = ? RETURNING address, name";
    chat.app.store.db.transaction((tx) => {
      for (const { address, name } of tx.all<{ address: string; name: string }>(sql, chat.messenger.name))
        chat.notify(address, `I was restarted during /${name}. Check whether it took effect before you repeat it.`);
    });
  }

  async answered(): Promise<void> {
    await Promise.all(this.#running);
  }
}
