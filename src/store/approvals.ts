import * as v from "valibot";
import { type Clock, DAY } from "../base/clock.ts";
import { randomCode } from "../base/random.ts";
import type { Chore } from "./chores.ts";
import type { Db, Tx } from "./db.ts";
import type { CardState } from "./entries.ts";
import { Address } from "./inbox.ts";

const Consent = v.object({
  /** The whole action in plain text. The card shows exactly this. */
  summary: v.string(),
  /** Offers "Always allow", which stores a grant of this name. A user who has that grant is not asked. */
  grant: v.optional(v.string()),
  /** The same for several grants. Only a user who has them all is not asked. */
  grants: v.optional(v.array(v.string())),
  /** Approving also opens the session's way to the internet. */
  opensNetwork: v.optional(v.boolean()),
  /** JSON for a feature's `onApproved`, which runs in the answer's transaction. */
  effect: v.optional(v.unknown()),
  /** JSON handed back to the tool when it runs, so that it does what was shown. */
  payload: v.optional(v.unknown()),
});
export type Consent = v.InferOutput<typeof Consent>;

export interface AskedCall {
  tool: string;
  arguments: string;
  consent: Consent;
}

/** One card: the calls of one reply that need consent. */
export interface Approval {
  id: number;
  userId: number;
  sessionId: string;
  calls: AskedCall[];
  code: string;
  expiresAt: number;
  /** Where it was pushed, if anywhere. */
  place: Address | undefined;
}

export type ClosedState = Exclude<CardState, "open">;

const CODE_LENGTH = 8;
/** A card lasts a day, so one with more than this left was made while the clock was wrong. */
const IN_TIME = `expires_at - ? BETWEEN 1 AND ${2 * DAY}`;

export class Approvals {
  /** Runs in the transaction that closes a card. */
  onClose: (tx: Tx, approval: Approval, state: ClosedState) => void = () => {};

  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  #where(condition: string, ...values: Array<string | number | null>): Approval[] {
    return this.db
      .all<Omit<Approval, "calls" | "place"> & { place: string | null }>(
        `SELECT id, user_id AS userId, session_id AS sessionId, code, expires_at AS expiresAt, place
         FROM approvals WHERE ${condition} ORDER BY id`,
        ...values,
      )
      .map((row) => ({
        ...row,
        calls: this.#calls(row.sessionId, row.id),
        place: row.place === null ? undefined : v.parse(Address, JSON.parse(row.place)),
      }));
  }

  #calls(sessionId: string, approvalId: number | null): AskedCall[] {
    return this.db
      .all<Record<keyof AskedCall, string>>(
        "SELECT tool, arguments, consent FROM approval_calls WHERE approval_id IS ? AND session_id = ? ORDER BY id",
        approvalId,
        sessionId,
      )
      .map((row) => ({ ...row, consent: v.parse(Consent, JSON.parse(row.consent)) }));
  }

  /** Keeps a call for the session's next card. Asking again for a call replaces the earlier request, so it never runs twice. */
  hold(sessionId: string, call: AskedCall): void {
    const same = "FROM approval_calls WHERE session_id = ? AND tool = ? AND arguments = ?";
    const key = [sessionId, call.tool, call.arguments];
    for (const earlier of this.#where(`id IN (SELECT approval_id ${same})`, ...key)) this.close(earlier, "withdrawn");
    this.db.run(`DELETE ${same}`, ...key);
    this.db.run(
      "INSERT INTO approval_calls (session_id, tool, arguments, consent) VALUES (?, ?, ?, ?)",
      ...key,
      JSON.stringify(call.consent),
    );
  }

  held(sessionId: string): AskedCall[] {
    return this.#calls(sessionId, null);
  }

  /** False if there were none. */
  dropHeld(sessionId: string): boolean {
    return this.db.run("DELETE FROM approval_calls WHERE approval_id IS NULL AND session_id = ?", sessionId) > 0;
  }

  /** Puts the session's held calls on one card, if there are any. */
  raise(userId: number, sessionId: string, place: Address | undefined): Approval | undefined {
    const calls = this.held(sessionId);
    if (calls.length === 0) return undefined;
    const [code, expiresAt] = [randomCode(CODE_LENGTH), this.clock.now() + DAY];
    const id = this.db.insert(
      "INSERT INTO approvals (user_id, session_id, code, expires_at, place) VALUES (?, ?, ?, ?, ?)",
      userId,
      sessionId,
      code,
      expiresAt,
      place ? JSON.stringify(place) : null,
    );
    this.db.run(
      "UPDATE approval_calls SET approval_id = ? WHERE approval_id IS NULL AND session_id = ?",
      id,
      sessionId,
    );
    return { id, userId, sessionId, calls, code, expiresAt, place };
  }

  /** The user's open cards, oldest first. */
  open(userId: number): Approval[] {
    return this.#where(`user_id = ? AND ${IN_TIME}`, userId, this.clock.now());
  }

  /** Finds a card only for its own user, in time, and with the right code if one is given. */
  answerable(userId: number, id: number, code: string | undefined): Approval | undefined {
    const condition = `id = ? AND user_id = ? AND ${IN_TIME} AND code = coalesce(?, code)`;
    return this.#where(condition, id, userId, this.clock.now(), code?.toUpperCase() ?? null)[0];
  }

  /** Nothing if the card is not this user's, or left no record. */
  stateOf(userId: number, id: number): CardState | undefined {
    return this.db.get<{ state: CardState }>(
      `SELECT iif(${IN_TIME}, 'open', 'expired') AS state FROM approvals WHERE id = ? AND user_id = ?
       UNION ALL SELECT state FROM approval_endings AS ending JOIN sessions ON sessions.id = session_id
       WHERE ending.id = ? AND user_id = ?`,
      this.clock.now(),
      id,
      userId,
      id,
      userId,
    )?.state;
  }

  /** Uses the card up. Only how it ended is kept. */
  close(approval: Approval, state: ClosedState): void {
    this.db.transaction((tx) => {
      tx.run("DELETE FROM approvals WHERE id = ?", approval.id);
      tx.run(
        "REPLACE INTO approval_endings SELECT ?, coalesce(parent_id, id), ? FROM sessions WHERE id = ?",
        approval.id,
        state,
        approval.sessionId,
      );
      this.onClose(tx, approval, state);
    });
  }

  /** Withdraws each card that has such a call. Expired ones are looked at too, since they may still hold their text. */
  withdrawIf(userId: number, isUnwanted: (call: AskedCall) => boolean): void {
    for (const approval of this.#where("user_id = ?", userId))
      if (approval.calls.some(isUnwanted)) this.close(approval, "withdrawn");
  }

  withdrawAll(sessionId: string): void {
    for (const approval of this.#where("session_id = ?", sessionId)) this.close(approval, "withdrawn");
  }

  /** Closes the cards whose day is over. */
  get expiry(): Chore {
    const late = (): Approval[] => this.#where("expires_at <= ?", this.clock.now());
    return {
      isDue: () => late().length > 0,
      step: () => {
        for (const approval of late()) this.close(approval, "expired");
      },
    };
  }
}
