// Whether a new input is let in. Each limit is checked before anything of the input is written.

import { MINUTE, SECOND } from "../../base/clock.ts";
import { isDiskLow } from "../../base/disk-reserve.ts";
import { AthenaError } from "../../base/errors.ts";
import type { User } from "../../store/users.ts";
import type { Core } from "../core.ts";
import type { Runner } from "../run/runner.ts";

const MAX_WAITING_INPUTS = 100;
/** Such files are read into memory as their turns run. */
const MAX_HELD_FILE_MB = 200;
/** Text is kept for good, so a long message counts as several. */
const TEXT_BYTES_PER_MESSAGE = 16 * 1024;
const QUEUE_WAIT_MS = 5 * SECOND;

/** A refusal that passes by itself. */
export class Busy extends AthenaError {
  readonly retrySeconds: number;

  constructor(why: string, waitMs = QUEUE_WAIT_MS) {
    const seconds = Math.ceil(waitMs / SECOND);
    super("limit", `${why}; send this one again in ${seconds} s`);
    this.retrySeconds = seconds;
  }
}

export class Admission {
  /** By user: when their allowance will be whole again. Setting the machine's clock does not move it. */
  readonly #refilledAt = new Map<number, number>();

  constructor(
    private readonly core: Pick<Core, "store" | "budget" | "config">,
    private readonly runner: Pick<Runner, "refuseIfClosed" | "running">,
  ) {}

  admit(user: User, sessionId: string, textBytes = 0, files = 0): void {
    this.runner.refuseIfClosed();
    this.core.budget.check(user);
    if (!user.isOwner && isDiskLow(this.core.store.db.sqlite.filename, "last"))
      throw new AthenaError("limit", "the disk is nearly full, and what is left is kept for the owner");
    if (this.core.store.inbox.waitingCount(sessionId) >= MAX_WAITING_INPUTS)
      throw new Busy(`${MAX_WAITING_INPUTS} messages are already waiting in this session`);
    const { running } = this.runner;
    if (!running.hasRoom(user)) throw new Busy(`${running.heldBy(user)} of your turns are already running`);
    if (files > 0 && this.core.store.blobs.passingBytes(user.id) >= MAX_HELD_FILE_MB * 1024 * 1024)
      throw new Busy(`${MAX_HELD_FILE_MB} MB of your files are already waiting for their turns`);
    this.#refilledAt.set(user.id, this.#refillAfter(user, 1 + Math.floor(textBytes / TEXT_BYTES_PER_MESSAGE)));
  }

  /** A minute's allowance may go at once, and comes back evenly. */
  #refillAfter(user: User, messages: number): number {
    const perMinute = this.core.config.ATHENA_MESSAGES_PER_MINUTE;
    const now = performance.now();
    const owedMs = Math.max(0, (this.#refilledAt.get(user.id) ?? now) - now);
    const dueMs = owedMs + Math.min(1, messages / perMinute) * MINUTE;
    if (dueMs > MINUTE) throw new Busy(`you are over the limit of ${perMinute} messages a minute`, dueMs - MINUTE);
    return now + dueMs;
  }
}
