// Keeps the index level with the transcripts.
import { HOUR } from "../../../base/clock.ts";
import type { Chore } from "../../../store/chores.ts";
import type { Db, Tx } from "../../../store/db.ts";
import { keyOf, PASSAGE_SIZE, rowidOf } from "./keys.ts";
import { CONTEXT, IS_SAID, type Said, textOf } from "./said.ts";
import { termsOf } from "./terms.ts";

/** A long message is indexed in parts, which overlap so that each word is whole in one of them. In characters. */
const PART = 3000;
const OVERLAP = 64;
/** After such a pause, a conversation is about something else. */
const PASSAGE_GAP_MS = 6 * HOUR;
const UNINDEXED = "FROM owned_messages WHERE id > (SELECT message_id FROM search_cursor) ORDER BY id";
const MESSAGES_PER_STEP = 100;

interface Unindexed extends Omit<Said, "role" | "runId"> {
  sessionId: string;
  userId: number;
  tainted: number;
}

/** Counts one more text in the session's last passage if it belongs there, or else in a new one. */
function addToPassage(tx: Tx, { sessionId, userId, seq, tainted, createdAt }: Unindexed): { id: number; size: number } {
  const extend = `UPDATE passages SET size = size + 1, last_seq = ?2, first_at = min(first_at, ?4), last_at = max(last_at, ?4)
    WHERE id = (SELECT max(id) FROM passages WHERE session_id = ?1)
      AND size < ${PASSAGE_SIZE} AND tainted = ?3 AND abs(?4 - last_at) <= ${PASSAGE_GAP_MS}`;
  const begin = `INSERT INTO passages (session_id, last_seq, tainted, first_at, last_at, user_id, size)
    VALUES (?1, ?2, ?3, ?4, ?4, ?5, 1)`;
  const values = [sessionId, seq, tainted, createdAt];
  if (tx.run(extend, ...values) === 0) tx.run(begin, ...values, userId);
  return tx.one("SELECT id, size FROM passages WHERE session_id = ? ORDER BY id DESC LIMIT 1", sessionId);
}

interface Part {
  rowid: bigint;
  seq: number;
  terms: string;
}

function placePart(tx: Tx, message: Unindexed, text: string): Part[] {
  const terms = termsOf(text);
  if (terms.length === 0) return [];
  const { id, size } = addToPassage(tx, message);
  const rowid = rowidOf(message.userId, keyOf(id, size - 1, terms.length));
  return [{ rowid, seq: message.seq, terms: [...new Set(terms)].join(" ") }];
}

/** Indexes the next few messages, or the next part of a long one. Only what was said in a chat has any text. */
function indexNext(tx: Tx): void {
  let { id, offset } = tx.one<{ id: number; offset: number }>(
    "SELECT message_id AS id, next_offset AS offset FROM search_cursor",
  );
  const messages = tx.all<Unindexed>(
    `SELECT id, seq, session_id AS sessionId, user_id AS userId, tainted, created_at AS createdAt,
       iif(kind = 'chat' AND ${IS_SAID}, content, '') AS content, iif(kind = 'chat', ${CONTEXT}, NULL) AS context
     ${UNINDEXED} LIMIT ${offset > 0 ? 1 : MESSAGES_PER_STEP}`,
  );
  const parts: Part[] = [];
  for (const message of messages) {
    const text = textOf(message).slice(offset);
    parts.push(...placePart(tx, message, text.slice(0, PART + OVERLAP)));
    [id, offset] = text.length > PART + OVERLAP ? [id, offset + PART] : [message.id, 0];
    if (offset > 0) break;
  }
  // FTS5 starts a new segment whenever a rowid falls.
  for (const { rowid, seq, terms } of parts.sort((a, b) => Number(a.rowid - b.rowid)))
    tx.run("INSERT INTO search_index (rowid, seq, terms) VALUES (?, ?, ?)", rowid, seq, terms);
  tx.run("UPDATE search_cursor SET message_id = ?, next_offset = ?", id, offset);
}

export function indexing(db: Db): Chore {
  return { isDue: () => db.get(`SELECT 1 ${UNINDEXED} LIMIT 1`) !== undefined, step: indexNext };
}
