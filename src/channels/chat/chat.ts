import { AthenaError, messageOf } from "../../base/errors.ts";
import { sentence } from "../../base/sentence.ts";
import { excerpt } from "../../base/text.ts";
import type { App } from "../../features/app.ts";
import type { Tx } from "../../store/db.ts";
import type { Button } from "../../store/entries.ts";
import type { Origin } from "../../store/inbox.ts";
import { DEFAULT_SESSION, type Session } from "../../store/sessions.ts";
import type { User } from "../../store/users.ts";
import type { Log } from "../../telemetry/log.ts";
import { chatOf, threadOf } from "./address.ts";
import type { ChatEvent } from "./events.ts";
import type { Adapter, Messenger } from "./messenger.ts";

const MAX_NAME_BYTES = 80;

/** What the parts of a running bot share: its messenger, and the conversation at each address. */
export class Chat {
  constructor(
    readonly app: App,
    readonly messenger: Messenger,
    readonly adapter: Adapter,
  ) {}

  userAt(address: string): User {
    return this.app.store.users.findOrCreate({ transport: this.messenger.name, externalId: chatOf(address) });
  }

  /** Notes where a user is writing from. A topic or thread gets a session, named after it, when it is first written in. */
  enter(tx: Tx, { address, names }: ChatEvent): void {
    const { users, sessions } = this.app.store;
    const [user, channel, thread] = [this.userAt(address), this.messenger.name, threadOf(address)];
    users.noteUse(tx, user, { transport: channel, externalId: chatOf(address) });
    if (thread === undefined || sessions.at({ channel, address })) return;
    const wanted = excerpt(names?.thread?.replace(/\p{Cc}/gu, " ") ?? "", MAX_NAME_BYTES).trim() || `thread-${thread}`;
    let name = wanted;
    for (let number = 2; name === DEFAULT_SESSION || sessions.named(user, name); number++) name = `${wanted} ${number}`;
    sessions.bind(sessions.create(user, name), { channel, address });
  }

  /** A topic or thread has a session of its own. The chat itself is in its user's current one, at every messenger. */
  conversationAt(address: string): { user: User; session: Session; origin: Origin } {
    const user = this.userAt(address);
    const { sessions } = this.app.store;
    const session = sessions.at({ channel: this.messenger.name, address }) ?? sessions.current(user);
    return { user, session, origin: this.originOf(address) };
  }

  originOf(address: string): Origin {
    return { transport: this.messenger.name, replyTo: { channel: this.messenger.name, address } };
  }

  /** Queues a line that is no part of any transcript. */
  notify(address: string, text: string, buttons?: Button[]): void {
    this.app.delivery.push({ channel: this.messenger.name, address }, { kind: "notice", text, buttons });
  }

  log(level: "debug" | "info" | "warn" | "error", text: string, fields?: Parameters<Log["info"]>[1]): void {
    this.app.log[level](`${this.messenger.title}: ${text}`, fields);
  }

  /** The sentence that tells a user why something was not done. An unforeseen error goes to the log instead. */
  apology(error: unknown): string {
    if (error instanceof AthenaError) return sentence(error.message);
    this.log("error", `a message could not be handled: ${error instanceof Error ? error.stack : messageOf(error)}`);
    return "Something went wrong with that message. The log has the details.";
  }
}
