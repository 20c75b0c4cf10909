// A user's lasting facts.
import * as v from "valibot";
import type { Clock } from "../../../base/clock.ts";
import { AthenaError, notFound } from "../../../base/errors.ts";
import { described } from "../../../base/fields.ts";
import type { Db, Tx } from "../../../store/db.ts";
import type { Session } from "../../../store/sessions.ts";
import type { User } from "../../../store/users.ts";

export const MAX_FACT_BYTES = 400;
/** They are paid for in every request: about 3,000 tokens when full. */
export const MAX_FACTS = 100;
export const MAX_PROFILE_BYTES = 8000;

export const Fact = v.object({
  id: v.number(),
  text: v.string(),
  source: described(v.string(), "The name of the chat in which it was last written"),
  created_at: described(v.number(), "When it was last written"),
});
export type Fact = v.InferOutput<typeof Fact>;

export interface Standing {
  /** Rises with each change that leaves a fact. It is 0 for a user who has none. */
  revision: number;
  /** The highest revision among the facts that other sessions wrote. */
  elsewhere: number;
  /** A transcript may still hold a copy of something deleted. */
  isErasing: 0 | 1;
}

const SELECT = `SELECT facts.id, text, created_at,
  coalesce((SELECT chat_name FROM session_chats WHERE session_id = facts.session_id), 'a deleted session') AS source FROM facts
  WHERE user_id = ?`;

/** It follows the clock, so that it still rises after the newest fact was forgotten. */
const NEXT_REVISION = "(SELECT max(?1, coalesce(max(revision), 0) + 1) FROM facts WHERE user_id = ?2)";

export class Facts {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  list(user: User): Fact[] {
    return this.db.all(`${SELECT} ORDER BY facts.id`, user.id);
  }

  /** Another user's fact looks exactly like one that does not exist. */
  get(user: User, id: number): Fact {
    const fact = this.db.get<Fact>(`${SELECT} AND facts.id = ?`, user.id, id);
    if (!fact) throw notFound(`there is no fact ${id}`);
    return fact;
  }

  withText(user: User, text: string): Fact | undefined {
    return this.list(user).find((fact) => fact.text.toLowerCase() === text.toLowerCase());
  }

  /** All that a model call needs to know when nothing has changed, in one query. */
  standing(user: User, session: Session): Standing {
    return this.db.one(
      `SELECT coalesce((SELECT max(revision) FROM facts WHERE user_id = ?1), 0) AS revision,
         coalesce((SELECT max(revision) FROM facts WHERE user_id = ?1 AND session_id IS NOT ?2), 0) AS elsewhere,
         EXISTS (SELECT 1 FROM forgotten_facts WHERE user_id = ?1) OR EXISTS (SELECT 1 FROM quotes WHERE source_id IS NULL) AS isErasing`,
      user.id,
      session.id,
    );
  }

  /** What other sessions have written since `revision`. */
  missedBy(user: User, session: Session, revision: number): Fact[] {
    return this.db.all(
      `${SELECT} AND facts.revision > ? AND session_id IS NOT ? ORDER BY facts.id`,
      user.id,
      revision,
      session.id,
    );
  }

  /** Throws unless `text` fits, as a new fact or in place of one. */
  checkRoom(user: User, text: string, replacing?: number): void {
    const others = this.list(user).filter(({ id }) => id !== replacing);
    const bytes = Buffer.byteLength(others.map((fact) => fact.text).join("") + text);
    if (others.length >= MAX_FACTS || bytes > MAX_PROFILE_BYTES) {
      throw new AthenaError(
        "limit",
        `memory is full (${MAX_FACTS} facts or ${MAX_PROFILE_BYTES} bytes); merge facts with memory_update, or drop one with memory_forget`,
      );
    }
  }

  /** `proposed` is how the model worded it, which is erased with the fact. */
  add(tx: Tx, user: User, session: Session, text: string, proposed = text): number {
    this.checkRoom(user, text);
    return tx.insert(
      `INSERT INTO facts (created_at, user_id, session_id, text, earlier, revision) VALUES (?1, ?2, ?3, ?4, ?5, ${NEXT_REVISION})`,
      this.clock.now(),
      user.id,
      session.id,
      text,
      JSON.stringify(proposed === text ? [] : [proposed]),
    );
  }

  /** Gives the fact as it was. */
  replace(tx: Tx, user: User, session: Session, id: number, text: string): Fact {
    const before = this.get(user, id);
    this.checkRoom(user, text, id);
    tx.run(
      `UPDATE facts SET created_at = ?1, session_id = ?3, text = ?4, earlier = json_insert(earlier, '$[#]', text),
       revision = ${NEXT_REVISION} WHERE user_id = ?2 AND id = ?5`,
      this.clock.now(),
      user.id,
      session.id,
      text,
      id,
    );
    return before;
  }

  /** Its copies are erased afterwards; those that `runId` still makes, once that run has ended. */
  forget(tx: Tx, user: User, id: number, runId: string | null = null): Fact {
    const fact = this.get(user, id);
    tx.run(
      `INSERT INTO forgotten_facts (id, user_id, wordings, before_id, run_id)
       SELECT id, user_id, json_insert(earlier, '$[#]', text), coalesce((SELECT id + 1 FROM owned_messages ORDER BY id DESC LIMIT 1), 1), ? FROM facts WHERE id = ?`,
      runId,
      id,
    );
    tx.run("DELETE FROM facts WHERE id = ?", id);
    return fact;
  }
}
