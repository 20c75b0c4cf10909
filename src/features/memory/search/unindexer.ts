// Takes deleted sessions out of the index, leaving no trace in its pages. Call each step inside a transaction.
// A few texts are cut out where they stand, which rewrites a page for each of their terms. Many are only marked
// as gone, and then the whole index is rewritten without them.
import type { Db } from "../../../store/db.ts";
import { rowidRange } from "./keys.ts";

/** From so many terms on, a rewrite is the quicker way. */
const MANY = 20_000;
const PAGES_PER_STEP = 16;

type Rewrite = "due" | "begun" | null;

function rewrite(db: Db): Rewrite {
  return db.one<{ rewrite: Rewrite }>("SELECT rewrite FROM search_cursor").rewrite;
}

function setRewrite(db: Db, state: Rewrite): void {
  db.run("UPDATE search_cursor SET rewrite = ?", state);
}

/** Gives whether FTS5 found any work to do. */
function command(db: Db, name: "secure-delete" | "merge", value: number): boolean {
  const changes = (): number => db.one<{ count: number }>("SELECT total_changes() AS count").count;
  const before = changes();
  db.run("INSERT INTO search_index (search_index, rank) VALUES (?, ?)", name, value);
  return changes() - before > 1;
}

function deletedPassage(db: Db): { id: number; userId: number } | undefined {
  return db.get("SELECT id, user_id AS userId FROM passages WHERE session_id IS NULL LIMIT 1");
}

function areMany(db: Db): boolean {
  const sql = "SELECT total(terms) AS terms FROM (SELECT terms FROM passages WHERE session_id IS NULL LIMIT 1000)";
  return db.one<{ terms: number }>(sql).terms >= MANY;
}

export function holdsDeleted(db: Db): boolean {
  return deletedPassage(db) !== undefined || rewrite(db) !== null;
}

/** A negative count starts a merge of all segments, and a positive one carries it on. */
function rewriteSome(db: Db): void {
  const isStart = rewrite(db) === "due";
  const worked = command(db, "merge", isStart ? -PAGES_PER_STEP : PAGES_PER_STEP);
  if (isStart || !worked) setRewrite(db, isStart ? "begun" : null);
}

export function unindexSome(db: Db): void {
  const passage = deletedPassage(db);
  if (!passage) return rewriteSome(db);
  const range = rowidRange(passage.userId, passage.id, passage.id);
  const texts = "SELECT rowid FROM search_index WHERE rowid BETWEEN ? AND ?";
  if (rewrite(db) === "due" || areMany(db)) {
    command(db, "secure-delete", 0);
    db.run(`DELETE FROM search_index WHERE rowid IN (${texts} LIMIT 16)`, ...range);
    command(db, "secure-delete", 1);
    setRewrite(db, "due");
  } else db.run(`DELETE FROM search_index WHERE rowid IN (${texts} LIMIT 1)`, ...range);
  if (!db.get(`${texts} LIMIT 1`, ...range)) db.run("DELETE FROM passages WHERE id = ?", passage.id);
}
