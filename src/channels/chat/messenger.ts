// What a messenger brings. `main.ts` lists each `Messenger`, whose `Adapter` is loaded only when its bot runs.
import type { Config } from "../../config.ts";
import type { App } from "../../features/app.ts";
import type { FileData } from "../../store/blobs.ts";
import type { Key } from "./buttons.ts";
import type { ChatEvent, Message } from "./events.ts";
import type { Formatted } from "./split.ts";
import type { BotStatus } from "./status.ts";

export interface Messenger {
  /** Names its identities, its rows and the command that runs it alone. */
  name: string;
  title: string;
  /** `athena init` asks for these after showing `instructions`. The messenger is set up once all have a value. */
  tokens: ReadonlyArray<{ setting: keyof Config & `${string}_TOKEN`; flag: string; label: string }>;
  tokenSource: string;
  instructions: string;
  urlSetting: keyof Config & `${string}_URL`;
  /** The setting that lets accounts in without pairing. */
  allowlist: keyof Config & `${string}_USERS`;
  /** Tries the tokens, and gives the name of their bot. */
  botName(config: Config): Promise<string>;
  /** What the owner still has to do at the service, if anything. */
  advice?(config: Config): Promise<string | undefined>;
  /** A link that leads a person to send the bot `/start CODE`. Without one, they send it the code themselves. */
  link?: (bot: string, code: string) => string;
  /** Tells them how to use the link or the code. */
  linkAdvice: string;
  /** What else may begin a command, where the messenger keeps a leading slash for itself. */
  commandPrefix?: string;
  open(app: Pick<App, "config" | "clock" | "log">): Promise<Adapter>;
}

export interface Listener {
  /** The adapter keeps this up to date. */
  status: BotStatus;
  menu: Array<{ command: string; description: string }>;
  /** Call it once, with the bot's name. */
  onConnect(bot: string): Promise<void>;
  /** Resolves once the events are on disk, together with `cursor`. Acknowledge them to the messenger only then. */
  onEvents(events: readonly ChatEvent[], cursor?: string): Promise<void>;
  /** The last one that was saved, by any process. */
  cursor(): string | undefined;
  /** The last position taken at each address that is let in, from which to catch up after downtime. */
  positions(): Array<{ address: string; position: string; isGroup: boolean }>;
  /** Whether the chat of this address is let in. */
  admits(address: string): boolean;
}

/** What keeps a message from arriving twice, where the messenger has a way to tell. */
export interface Sending {
  /** At most 25 letters, digits, `-` and `_`. It is the same at every try, in any process. */
  key: string;
  /** An earlier try may have arrived. */
  isRepeat: boolean;
  /** No try was made before this time. */
  since: number;
}

/** One request of those that deliver an output. */
export type Part = (address: string, sending: Sending) => Promise<unknown>;

/** A message that is changed after it is sent. `post` gives its id. */
export interface Editable {
  post(address: string, text: Formatted, keys: Key[][]): Promise<string>;
  edit(address: string, id: string, text: Formatted, keys: Key[][]): Promise<unknown>;
  remove(address: string, id: string): Promise<unknown>;
}

export interface Limits {
  /** How many UTF-16 units of this text fit in one message. */
  room(text: Formatted): number;
  caption: number;
  buttons: number;
  buttonDataBytes: number;
  downloadMb: number;
  /** The least time between two previews in one chat, and in all chats together. */
  previewGapMs: { chat: number; all: number };
  /** How soon a preview, or the sign of typing, must be shown again if it is to stay. */
  renewalMs: { preview: number; typing: number };
}

/** The wire, and nothing else. A request that fails throws a `WireError`. */
export interface Adapter {
  limits: Limits;
  /** Receives until `stop` aborts, and reconnects by itself. */
  listen(listener: Listener, stop: AbortSignal): Promise<void>;
  /** Reads the `wire` of a message that had to wait on disk. */
  read(wire: unknown): Message;
  render(markdown: string): Formatted;
  /** Sends one message that fits, with rows of buttons under it. It must fetch no link and mention nobody. Gives its id. */
  send(address: string, text: Formatted, keys?: Key[][], sending?: Sending): Promise<string>;
  /** Gives a message that was sent a new text, and takes its buttons away. */
  rewrite(address: string, id: string, text: Formatted): Promise<unknown>;
  sendFile(
    address: string,
    file: FileData,
    how: { asPhoto: boolean; caption?: string; sending?: Sending },
  ): Promise<unknown>;
  /** An `AthenaError` is told to the user as it is, and not tried again. */
  download(fileId: string, stop: AbortSignal): Promise<Uint8Array>;
  typing(address: string): Promise<unknown>;
  /** Shows a run's reply so far as a draft, which takes the place of its last one and goes away by itself. */
  preview?(address: string, runId: string, text: Formatted): Promise<unknown>;
  /** For previews where the messenger has no drafts. */
  editable?: Editable;
}
