import type { Receipt } from "../engine/run/runner.ts";
import type { Button } from "../store/entries.ts";
import type { Origin } from "../store/inbox.ts";
import type { Session } from "../store/sessions.ts";
import type { User } from "../store/users.ts";

export interface SlashCall {
  user: User;
  session: Session;
  /** What follows the command's name, trimmed. */
  args: string;
  origin: Origin;
}

export interface SlashReply {
  /** Plain text. */
  text: string;
  buttons?: Button[];
  /** The chat that the user is in from now on. */
  switchTo?: Session;
  /** An input that the command queued, whose run the channel may follow. */
  follow?: Receipt;
}

/** Written once, for every channel. To refuse, throw an `AthenaError`: the user gets its message. */
export interface SlashCommand {
  name: string;
  /** Its arguments, as `/help` shows them. */
  usage?: string;
  summary: string;
  ownerOnly?: boolean;
  /** It gives a way in to the user's account, so a group does not have it. */
  privateOnly?: boolean;
  run(call: SlashCall): SlashReply | Promise<SlashReply>;
}
