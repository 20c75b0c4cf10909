// The places at which a feature takes part in runs and deletions.
import type { ModelError } from "../model/errors.ts";
import type { Consent } from "../store/approvals.ts";
import type { Tx } from "../store/db.ts";
import type { Marker } from "../store/entries.ts";
import type { Failure, RunRecord } from "../store/runs.ts";
import type { Session } from "../store/sessions.ts";
import type { Row } from "../store/transcript.ts";
import type { User } from "../store/users.ts";
import type { ContextView } from "./context/context.ts";

export type Ending =
  { status: "ok" | "limit"; reply: string } | { status: "stopped" } | { status: "error"; failure: Failure };

/** What a feature sees of a run just before a model call. */
export interface NextCall {
  user: User;
  session: Session;
  runId: string;
  model: string;
  context: ContextView;
  /** The run's own rows so far. */
  rows: readonly Row[];
  /** Set when the provider has just refused the request, and its size may be why. */
  overflow: ModelError | undefined;
  signal: AbortSignal;
  traceparent: string | undefined;
  /** Shows a passing line to whoever waits for the reply. */
  progress(text: string): void;
}

/** A call that the user has just approved. `session` is the one that asked, which may be a task. */
export interface Approved {
  user: User;
  session: Session;
  tool: string;
  consent: Consent;
  always: boolean;
}

export interface Hooks {
  /** Transforms the context, by giving markers to append. Features are asked in order, and each sees what the earlier ones added. */
  beforeModelCall?(next: NextCall): readonly Marker[] | Promise<readonly Marker[]>;
  /** Ends a run whose calls have all given their results, so that no model is asked. */
  concludes?(session: Session, rows: readonly Row[]): Ending | undefined;
  /** Whether this reply of a task means that there is nothing to tell the user. */
  isSilence?(reply: string): boolean;
  /** Whether a task ends when the user stops the chat that started it. */
  stopsWithChat?(task: Session): boolean;
  /** Runs in the transaction of the answer, before the call does. */
  onApproved?(tx: Tx, approved: Approved): void;
  onRunEnd?(tx: Tx, run: Pick<RunRecord, "status" | "error">, session: Session): void;
  /** Runs after a session was deleted, in the process that deleted it. */
  onSessionDeleted?(session: Session): void;
  /** Runs after a user was removed, to erase what the feature keeps of theirs outside its own tables. */
  onUserDeleted?(user: User): Promise<void>;
}
