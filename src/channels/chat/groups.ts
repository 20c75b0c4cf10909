// Groups that the owner has admitted. Each is a user of its own, so nothing of any member's is within its reach.
import { AthenaError, messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { SlashCommand } from "../../features/slash.ts";
import type { Tx } from "../../store/db.ts";
import { chatOf } from "./address.ts";
import type { Chat } from "./chat.ts";
import type { ChatEvent } from "./events.ts";

/** For the menu and `/help`. In a group, the intake acts on them before they could run. */
export const GROUP_COMMANDS: readonly SlashCommand[] = Object.entries({
  allow: "Admit the group that you send this in",
  leave: "Remove the group that you send this in, and all that I keep of it",
}).map(([name, summary]) => ({
  name,
  summary,
  ownerOnly: true,
  run: () => ({ text: `Send /${name} in the group that it is meant for.` }),
}));

export const GROUP_WELCOME = `This group is in. Mention me or reply to me to talk. I answer only people whom my owner has \
let in, and read other talk as background. The group has its own memory, files, reminders and budget, which /leave deletes.`;

export class Groups {
  readonly #channel: string;

  constructor(private readonly chat: Chat) {
    this.#channel = chat.messenger.name;
  }

  has(address: string): boolean {
    const { users } = this.chat.app.store;
    const user = users.find({ transport: this.#channel, externalId: chatOf(address) });
    return user !== undefined && users.isGroup(user);
  }

  admit(tx: Tx, { address, names }: ChatEvent): void {
    const user = this.chat.userAt(address);
    this.chat.app.store.users.makeGroup(tx, user, excerpt(names?.chat ?? "", 64));
    this.chat.log("info", "admitted a group", { chat: chatOf(address), user: user.id });
  }

  /** Its turns stop and its rows go with the transaction. Its files follow. */
  remove(tx: Tx, address: string): void {
    const id = chatOf(address);
    tx.run("DELETE FROM outbox WHERE channel = ?1 AND (address = ?2 OR address LIKE ?2 || ':%')", this.#channel, id);
    this.chat.app.deletion
      .user(this.chat.userAt(address))
      .catch((error: unknown) => this.chat.log("error", `a group's data was not all erased: ${messageOf(error)}`));
    if (this.has(address)) throw new AthenaError("unavailable", "the group could not be removed; send /leave again");
    this.chat.log("info", "removed a group", { chat: id });
  }

  /** Follows a group to the new id that its messenger gave it. */
  move(tx: Tx, address: string, to: string): void {
    if (this.has(to)) return;
    const { users } = this.chat.app.store;
    users.link({ transport: this.#channel, externalId: to }, this.chat.userAt(address));
    users.unlink({ transport: this.#channel, externalId: address });
    tx.run("UPDATE outbox SET address = ? WHERE channel = ? AND address = ?", to, this.#channel, address);
    this.chat.app.delivery.reopen({ channel: this.#channel, address: to });
  }
}
