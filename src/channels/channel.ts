/** A way in and out that a long-running process keeps open. */
export interface Channel {
  /** Begins receiving and sending, and may not resolve until it is stopped. A build on probation never calls it. */
  start?(): Promise<void>;
  /** Takes no more input. */
  stop(): Promise<void>;
  /** Sends what the last turns left. */
  flush?(): Promise<void>;
}
