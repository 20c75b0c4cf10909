// Keeps the index level with the transcripts, a short step at a time.
import { HOUR } from "../../../base/clock.ts";
import type { Chore } from "../../../store/chores.ts";
import type { Db, Tx } from "../../../store/db.ts";
import { keyOf, PASSAGE_SIZE, rowidOf } from "./keys.ts";
import { CONTEXT, IS_SAID, type Said, textOf } from "./said.ts";
import { termsOf } from "./terms.ts";

const ROWS_PER_STEP = 100;
const TERMS_PER_STEP = 2000;
const LONG_BYTES = 12_000;
/** A long message is indexed in parts, which overlap so that each word is whole in one of them. In characters. */
const PART = 3000;
const OVERLAP = 64;
/** After such a pause, a conversation is about something else. */
const PASSAGE_GAP_MS = 6 * HOUR;

interface Unindexed extends Omit<Said, "role" | "runId"> {
  sessionId: string;
  userId: number;
  tainted: number;
}

interface Passage {
  id: number;
  size: number;
  terms: number;
  tainted: number;
  lastSeq: number;
  firstAt: number;
  lastAt: number;
}

/** The next messages after `id`, up to the first long one. Only what was said in a chat has any text. */
function messagesAfter(tx: Tx, id: number): Unindexed[] {
  return tx.all(
    `SELECT messages.id, seq, session_id AS sessionId, user_id AS userId, tainted, messages.created_at AS createdAt,
       iif(kind = 'chat' AND ${IS_SAID}, content, '') AS content, iif(kind = 'chat', ${CONTEXT}, NULL) AS context
     FROM messages LEFT JOIN sessions ON sessions.id = session_id
     WHERE messages.id > ?1 AND messages.id <= coalesce((
       SELECT min(id) FROM messages
       WHERE id > ?1 AND (id >= ?1 + ${ROWS_PER_STEP} OR octet_length(content) + octet_length(detail) > ${LONG_BYTES})
     ), ?1 + ${ROWS_PER_STEP}) ORDER BY messages.id`,
    id,
  );
}

/** Moves the cursor on by one step's worth, and gives the terms that it passed. */
function takeNext(tx: Tx): Array<{ message: Unindexed; terms: string[] }> {
  let { id, offset } = tx.one<{ id: number; offset: number }>(
    "SELECT message_id AS id, next_offset AS offset FROM search_cursor",
  );
  const parts = [];
  let room = TERMS_PER_STEP;
  for (const message of messagesAfter(tx, id)) {
    const text = textOf(message);
    while (room > 0 && id !== message.id) {
      const end = offset + PART + OVERLAP;
      const terms = termsOf(text.slice(offset, end));
      if (terms.length > 0) parts.push({ message, terms });
      room -= terms.length;
      [id, offset] = end < text.length ? [id, offset + PART] : [message.id, 0];
    }
  }
  tx.run("UPDATE search_cursor SET message_id = ?, next_offset = ?", id, offset);
  return parts;
}

function lastPassage(tx: Tx, sessionId: string): Passage | undefined {
  return tx.get(
    `SELECT id, size, terms, tainted, last_seq AS lastSeq, first_at AS firstAt, last_at AS lastAt
     FROM passages WHERE session_id = ? ORDER BY id DESC LIMIT 1`,
    sessionId,
  );
}

/** Adds a text to `open` if it belongs there, or else to a new passage. The caller saves what it gives. */
function place(tx: Tx, open: Passage | undefined, { sessionId, userId, seq, tainted, createdAt }: Unindexed): Passage {
  const hasRoom = open && open.size < PASSAGE_SIZE && open.tainted === tainted;
  if (hasRoom && Math.abs(createdAt - open.lastAt) <= PASSAGE_GAP_MS) {
    const [firstAt, lastAt] = [Math.min(open.firstAt, createdAt), Math.max(open.lastAt, createdAt)];
    return { ...open, size: open.size + 1, lastSeq: seq, firstAt, lastAt };
  }
  const id = tx.insert(
    "INSERT INTO passages (user_id, session_id, size, last_seq, tainted, first_at, last_at) VALUES (?1, ?2, 1, ?3, ?4, ?5, ?5)",
    userId,
    sessionId,
    seq,
    tainted,
    createdAt,
  );
  return { id, size: 1, terms: 0, tainted, lastSeq: seq, firstAt: createdAt, lastAt: createdAt };
}

function indexSome(tx: Tx): void {
  const open = new Map<string, Passage>();
  const grown = new Map<number, Passage>();
  const entries = takeNext(tx).map(({ message, terms }) => {
    const { sessionId, userId, seq } = message;
    const passage = place(tx, open.get(sessionId) ?? lastPassage(tx, sessionId), message);
    passage.terms += terms.length;
    open.set(sessionId, passage);
    grown.set(passage.id, passage);
    const rowid = rowidOf(userId, keyOf(passage.id, passage.size - 1, terms.length));
    return { rowid, seq, terms: [...new Set(terms)].join(" ") };
  });
  const save = "UPDATE passages SET size = ?, terms = ?, last_seq = ?, first_at = ?, last_at = ? WHERE id = ?";
  for (const { id, size, terms, lastSeq, firstAt, lastAt } of grown.values())
    tx.run(save, size, terms, lastSeq, firstAt, lastAt, id);
  // FTS5 starts a new segment whenever a rowid falls.
  for (const { rowid, seq, terms } of entries.sort((a, b) => Number(a.rowid - b.rowid)))
    tx.run("INSERT INTO search_index (rowid, seq, terms) VALUES (?, ?, ?)", rowid, seq, terms);
}

export function indexing(db: Db): Chore {
  const unindexed = "SELECT 1 FROM messages WHERE id > (SELECT message_id FROM search_cursor) LIMIT 1";
  return { isDue: () => db.get(unindexed) !== undefined, step: indexSome };
}
