import type { ModelError } from "../model/errors.ts";
import type { Button, Marker } from "../store/entries.ts";
import type { Origin } from "../store/inbox.ts";
import type { RunRecord } from "../store/runs.ts";
import type { Session } from "../store/sessions.ts";
import type { Row } from "../store/transcript.ts";
import type { User } from "../store/users.ts";
import type { Context } from "./context.ts";
import type { Gist } from "./cues.ts";
import type { Route } from "./route.ts";
import type { Tool } from "./tool.ts";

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

/** Names an accepted input: by its run if that began at once, or else by its row in the inbox. */
export type Receipt = { sessionId: string } & ({ runId: string } | { inputId: number });

/** Written once, for every channel. To refuse, throw an `AthenaError`: the user gets its message. */
export interface SlashCommand {
  name: string;
  /** Its arguments, as `/help` shows them. */
  usage?: string;
  summary: string;
  ownerOnly?: boolean;
  run(call: SlashCall): SlashReply | Promise<SlashReply>;
}

/** A line of `athena doctor`. An optional part that is not set up is `off`, which is no failure. */
export type Finding = { name: string; detail: string } & (
  | { status: "ok" | "off"; fix?: string }
  | { status: "failed"; fix: string }
);

/** What a feature sees of a run just before a model call. */
export interface NextCall {
  user: User;
  session: Session;
  model: string;
  context: Context;
  /** The run's own rows so far. */
  rows: readonly Row[];
  /** Set when the provider has just refused the request as too large. */
  overflow: ModelError | undefined;
  signal: AbortSignal;
  traceparent: string | undefined;
}

export interface Feature {
  name: string;
  /** The one line that stands for its tools until they are opened. */
  summary: string;
  readonly tools: readonly Tool[];
  /** Whether a message is about it, so that it opens before the first call. A list opens those tools, as many as fit. */
  cue?(gist: Gist, user: User): boolean | readonly Tool[];
  /** Text for the system prompt. Asked for once per session and process, so that the prefix holds still. */
  prompt?(user: User, session: Session): string;
  /** Another program's notes on its tools, which the model gets as they open. */
  guide?: string;
  /** Resolves once `tools` is up to date, for tools that come from another program. */
  ready?(): Promise<void>;
  /** Further features that differ by user or change over time. */
  parts?(user: User): readonly Feature[];
  /** Withholds its tools and prompt from some users. */
  allows?(user: User): boolean;
  /** Markers to append before a model call. Features are asked in order, and each sees what the earlier ones added. */
  beforeModelCall?(next: NextCall): readonly Marker[] | Promise<readonly Marker[]>;
  /** Runs inside the transaction that ends a run. */
  onRunEnd?(run: Pick<RunRecord, "status" | "error">, session: Session): void;
  /** Runs after a session was deleted, in the process that deleted it. */
  onSessionDeleted?(session: Session): void;
  /** Those in which one `user_id` can have many or large rows. These go a few at a time when the user is removed. */
  largeTables?: readonly string[];
  /** Runs after a user was removed, to erase what the feature keeps of theirs outside the database. */
  onUserDeleted?(user: User): Promise<void>;
  commands?: readonly SlashCommand[];
  routes?: readonly Route[];
  /** Runs in each long-running process until the signal aborts. */
  background?(signal: AbortSignal): Promise<void>;
  /** What the REPL warns this user of as it opens. */
  warning?(user: User): string | undefined;
  check?(): Promise<Finding[]>;
  /** A user's data as JSON, for `athena export`. */
  export?(user: User): unknown;
  close?(): Promise<void>;
}
