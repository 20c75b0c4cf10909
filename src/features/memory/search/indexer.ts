// Keeps the index level with the transcripts, a short step at a time. Call each step inside a transaction.
import { HOUR } from "../../../base/clock.ts";
import type { Db } from "../../../store/db.ts";
import { keyOf, PASSAGE_SIZE, rowidOf, rowidRange } from "./keys.ts";
import { CONTEXT, IS_SAID, type Said, textOf } from "./said.ts";
import { termsOf } from "./terms.ts";

const ROWS_PER_STEP = 200;
/** A long message is indexed in parts, which overlap so that each word is whole in one of them. In characters. */
const PART = 3000;
const OVERLAP = 64;
const CHARACTERS_PER_STEP = 4 * PART;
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
  tainted: number;
  lastAt: number;
}

export function isBehind(db: Db): boolean {
  return db.get("SELECT 1 FROM messages WHERE id > (SELECT message_id FROM search_cursor) LIMIT 1") !== undefined;
}

/** The message after `id`. Only what was said in a chat has any text. */
function messageAfter(db: Db, id: number): Unindexed | undefined {
  return db.get(
    `SELECT messages.id, seq, session_id AS sessionId, user_id AS userId, tainted, messages.created_at AS createdAt,
       iif(kind = 'chat' AND ${IS_SAID}, content, '') AS content, iif(kind = 'chat', ${CONTEXT}, NULL) AS context
     FROM messages CROSS JOIN sessions ON sessions.id = session_id WHERE messages.id > ? ORDER BY messages.id LIMIT 1`,
    id,
  );
}

/** Moves the cursor on by one step's worth, and gives the text that it passed. */
function takeNext(db: Db): Array<{ message: Unindexed; text: string }> {
  let { id, offset } = db.one<{ id: number; offset: number }>(
    "SELECT message_id AS id, next_offset AS offset FROM search_cursor",
  );
  const parts = [];
  for (let room = CHARACTERS_PER_STEP; room > 0 && parts.length < ROWS_PER_STEP; ) {
    const message = messageAfter(db, id);
    if (!message) break;
    const whole = textOf(message);
    const text = whole.slice(offset, offset + PART + OVERLAP);
    parts.push({ message, text });
    room -= text.length;
    [id, offset] = offset + text.length < whole.length ? [id, offset + PART] : [message.id, 0];
  }
  db.run("UPDATE search_cursor SET message_id = ?, next_offset = ?", id, offset);
  return parts;
}

/** Gives a text its place, in its session's last passage or a new one. */
function place(db: Db, { sessionId, userId, seq, tainted, createdAt }: Unindexed): { passage: number; index: number } {
  const open = db.get<Passage>(
    "SELECT id, size, tainted, last_at AS lastAt FROM passages WHERE session_id = ? ORDER BY id DESC LIMIT 1",
    sessionId,
  );
  const hasRoom = open && open.size < PASSAGE_SIZE && open.tainted === tainted;
  if (!hasRoom || Math.abs(createdAt - open.lastAt) > PASSAGE_GAP_MS) {
    const passage = db.insert(
      "INSERT INTO passages (user_id, session_id, size, last_seq, tainted, first_at, last_at) VALUES (?1, ?2, 1, ?3, ?4, ?5, ?5)",
      userId,
      sessionId,
      seq,
      tainted,
      createdAt,
    );
    return { passage, index: 0 };
  }
  db.run(
    `UPDATE passages SET size = size + 1, last_seq = ?1, first_at = min(first_at, ?2), last_at = max(last_at, ?2) WHERE id = ?3`,
    seq,
    createdAt,
    open.id,
  );
  return { passage: open.id, index: open.size };
}

export function indexSome(db: Db): void {
  const entries = takeNext(db).flatMap(({ message, text }) => {
    const terms = termsOf(text);
    if (terms.length === 0) return [];
    const { passage, index } = place(db, message);
    const rowid = rowidOf(message.userId, keyOf(passage, index, terms.length));
    return { rowid, seq: message.seq, terms: [...new Set(terms)].join(" ") };
  });
  // FTS5 starts a new segment whenever a rowid falls.
  for (const { rowid, seq, terms } of entries.sort((a, b) => Number(a.rowid - b.rowid)))
    db.run("INSERT INTO search_index (rowid, seq, terms) VALUES (?, ?, ?)", rowid, seq, terms);
}

function deletedPassage(db: Db): { id: number; userId: number } | undefined {
  return db.get("SELECT id, user_id AS userId FROM passages WHERE session_id IS NULL LIMIT 1");
}

export function holdsDeleted(db: Db): boolean {
  return deletedPassage(db) !== undefined;
}

/** Takes one text of a deleted session out. That rewrites a page for each of its terms. */
export function unindexSome(db: Db): void {
  const passage = deletedPassage(db);
  if (!passage) return;
  const range = rowidRange(passage.userId, passage.id, passage.id);
  const first = "SELECT rowid FROM search_index WHERE rowid BETWEEN ? AND ? LIMIT 1";
  db.run(`DELETE FROM search_index WHERE rowid IN (${first})`, ...range);
  if (!db.get(first, ...range)) db.run("DELETE FROM passages WHERE id = ?", passage.id);
}
