import * as v from "valibot";
import { type Clock, DAY } from "../base/clock.ts";
import { randomCode } from "../base/random.ts";
import type { Db } from "./db.ts";

const Consent = v.object({
  /** The whole action in plain text. The card shows exactly this. */
  summary: v.string(),
  /** Offers "Always allow", which stores a grant of this name. A user who has that grant is not asked. */
  grant: v.optional(v.string()),
  /** Approving also opens the session's way to the internet. */
  opensNetwork: v.optional(v.boolean()),
  /** JSON handed back to the tool when it runs, so that it does what was shown. */
  payload: v.optional(v.unknown()),
});
export type Consent = v.InferOutput<typeof Consent>;

export interface Approval {
  id: number;
  userId: number;
  sessionId: string;
  tool: string;
  arguments: string;
  consent: Consent;
  code: string;
  expiresAt: number;
}

type Columns = Omit<Approval, "consent"> & { consent: string };

const CODE_LENGTH = 8;
/** No request is given over a day, so one with more than this left was made while the clock was wrong. */
const IN_TIME = `expires_at - ? BETWEEN 1 AND ${2 * DAY}`;
const COLUMNS =
  "id, user_id AS userId, session_id AS sessionId, tool, arguments, consent, code, expires_at AS expiresAt";

function toApproval(row: Columns): Approval {
  return { ...row, consent: v.parse(Consent, JSON.parse(row.consent)) };
}

export class Approvals {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  /** Asking again for the same call replaces the earlier request, so two cards never run it twice. */
  add(approval: Omit<Approval, "id" | "code">): Approval {
    const { userId, sessionId, tool, consent, expiresAt } = approval;
    this.db.run(
      "DELETE FROM approvals WHERE expires_at <= ? OR (session_id = ? AND tool = ? AND arguments = ?)",
      this.clock.now(),
      sessionId,
      tool,
      approval.arguments,
    );
    const code = randomCode(CODE_LENGTH);
    const id = this.db.insert(
      "INSERT INTO approvals (user_id, session_id, tool, arguments, consent, code, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
      userId,
      sessionId,
      tool,
      approval.arguments,
      JSON.stringify(consent),
      code,
      expiresAt,
    );
    return { ...approval, id, code };
  }

  /** The user's open requests, oldest first. */
  open(userId: number): Approval[] {
    return this.db
      .all<Columns>(
        `SELECT ${COLUMNS} FROM approvals WHERE user_id = ? AND ${IN_TIME} ORDER BY id`,
        userId,
        this.clock.now(),
      )
      .map(toApproval);
  }

  /** Uses the request up. Only its own user can, once, in time, and with the right code if one is given. */
  take(userId: number, id: number, code: string | undefined): Approval | undefined {
    const [row] = this.db.all<Columns>(
      `DELETE FROM approvals WHERE id = ? AND user_id = ? AND ${IN_TIME} AND code = coalesce(?, code) RETURNING ${COLUMNS}`,
      id,
      userId,
      this.clock.now(),
      code?.toUpperCase() ?? null,
    );
    return row && toApproval(row);
  }

  /** Expired requests are looked at too, since they keep their text. */
  withdrawIf(userId: number, isUnwanted: (approval: Approval) => boolean): void {
    const all = this.db.all<Columns>(`SELECT ${COLUMNS} FROM approvals WHERE user_id = ?`, userId).map(toApproval);
    for (const { id } of all.filter(isUnwanted)) this.db.run("DELETE FROM approvals WHERE id = ?", id);
  }

  withdrawAll(sessionId: string): void {
    this.db.run("DELETE FROM approvals WHERE session_id = ?", sessionId);
  }
}
