import { AthenaError, messageOf } from "../../base/errors.ts";
import { sentence } from "../../base/sentence.ts";
import type { App } from "../../features/app.ts";
import type { Button } from "../../store/entries.ts";
import type { Origin } from "../../store/inbox.ts";
import type { Session } from "../../store/sessions.ts";
import type { User } from "../../store/users.ts";
import type { Log } from "../../telemetry/log.ts";
import { chatOf } from "./address.ts";
import type { Adapter, Messenger } from "./messenger.ts";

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

  /** Every address of a chat leads to its user's current session. */
  conversationAt(address: string): { user: User; session: Session; origin: Origin } {
    const user = this.userAt(address);
    return { user, session: this.app.store.sessions.current(user), origin: this.originOf(address) };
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
