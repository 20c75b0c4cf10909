// Keeps the index level with the transcripts, a short step at a time. Call each step inside a transaction.
import { HOUR } from "../../../base/clock.ts";
import type { Db } from "../../../store/db.ts";
import { keyOf, PASSAGE_SIZE, rowidOf, rowidRange } from "./keys.ts";
import { IS_SAID, SAID_COLUMNS, type Said, textOf } from "./said.ts";
import { termsOf } from "./terms.ts";

const ROWS_PER_STEP = 200;
const BYTES_PER_STEP = 64 * 1024;
/** Taking a term out rewrites a page, so removal goes in smaller steps. */
const REMOVALS_PER_STEP = 8;
/** After such a pause, a conversation is about something else. */
const PASSAGE_GAP_MS = 6 * HOUR;

interface Unindexed extends Said {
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

/** Moves the cursor on by one step's worth, and gives the messages of chats that it passed. */
function takeNext(db: Db): Unindexed[] {
  const { cursor } = db.one<{ cursor: number }>("SELECT message_id AS cursor FROM search_cursor");
  const sizes = db.all<{ id: number; bytes: number }>(
    `SELECT id, iif(${IS_SAID}, octet_length(content), 0) AS bytes FROM messages WHERE id > ? ORDER BY id LIMIT ?`,
    cursor,
    ROWS_PER_STEP,
  );
  let room = BYTES_PER_STEP;
  const last = (sizes.find(({ bytes }) => (room -= bytes) < 0) ?? sizes.at(-1))?.id ?? cursor;
  db.run("UPDATE search_cursor SET message_id = ?", last);
  return db.all(
    `SELECT ${SAID_COLUMNS}, session_id AS sessionId, user_id AS userId, tainted
     FROM messages CROSS JOIN sessions ON sessions.id = session_id
     WHERE messages.id > ? AND messages.id <= ? AND kind = 'chat' AND ${IS_SAID} ORDER BY messages.id`,
    cursor,
    last,
  );
}

/** Gives the message its place, in its session's last passage or a new one. */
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
  const entries = takeNext(db).flatMap((message) => {
    const terms = termsOf(textOf(message));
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

/** Takes some messages of a deleted session out. */
export function unindexSome(db: Db): void {
  const passage = deletedPassage(db);
  if (!passage) return;
  const range = rowidRange(passage.userId, passage.id, passage.id);
  db.run(
    "DELETE FROM search_index WHERE rowid IN (SELECT rowid FROM search_index WHERE rowid BETWEEN ? AND ? LIMIT ?)",
    ...range,
    REMOVALS_PER_STEP,
  );
  if (!db.get("SELECT 1 FROM search_index WHERE rowid BETWEEN ? AND ? LIMIT 1", ...range))
    db.run("DELETE FROM passages WHERE id = ?", passage.id);
}
