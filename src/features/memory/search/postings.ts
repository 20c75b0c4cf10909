// Which of a user's messages hold each term. The work has a bound, however many do.
import type { Db } from "../../../store/db.ts";
import { countByPassage, type Key, passageOf, rowidOf, rowidRange } from "./keys.ts";
import type { Period } from "./period.ts";
import type { Term } from "./query.ts";

/** Shared among a query's terms. */
const MAX_POSTINGS = 40_000;
/** Of a long query, only so many count: the rarest. */
const MAX_RANKED_TERMS = 32;

/** The part of the index that a search looks through. */
export interface Scope {
  userId: number;
  messages: number;
  /** In rising order. */
  passages: number[];
}

export interface Postings {
  /** In rising order. */
  keys: Key[];
  /** In how many messages and passages the term occurs; an estimate for a common term. */
  messages: number;
  passages: number;
}

export function scopeOf(db: Db, userId: number, { from, until }: Period): Scope {
  const { messages, ids } = db.one<{ messages: number; ids: string }>(
    `SELECT total(size) AS messages, json_group_array(id) AS ids FROM passages
     WHERE user_id = ? AND last_at >= ? AND first_at < ?`,
    userId,
    from,
    until,
  );
  const passages: number[] = JSON.parse(ids);
  return { userId, messages, passages: passages.sort((a, b) => a - b) };
}

/**
 * A rare term is read whole. Of a common one only the newest messages are, and those older ones that also hold
 * a rare term or, if there is none, all the other terms.
 */
export function readPostings(db: Db, { userId, passages }: Scope, terms: readonly Term[]): Postings[] {
  const share = Math.floor(MAX_POSTINGS / Math.max(terms.length, 4));
  const [lowest, highest] = rowidRange(userId, passages[0] ?? 0, passages.at(-1) ?? 0);
  const inScope = new Set(passages);
  const newest = (expression: string): Key[] =>
    JSON.parse(
      db.one<{ keys: string }>(
        `SELECT json_group_array(rowid - ?) AS keys FROM (
           SELECT rowid FROM search_index WHERE search_index MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)`,
        rowidOf(userId, 0),
        expression,
        lowest,
        highest,
        share,
      ).keys,
    );

  const matching = terms.flatMap(({ expression, fallback }) => {
    const keys = newest(expression);
    const read =
      keys.length === 0 && fallback ? { expression: fallback, keys: newest(fallback) } : { expression, keys };
    return read.keys.length > 0 ? read : [];
  });
  const found = matching.sort((a, b) => a.keys.length - b.keys.length).slice(0, MAX_RANKED_TERMS);
  const rare = found.filter(({ keys }) => keys.length < share);
  const company = (rare.length > 0 ? rare : found).map(({ expression }) => expression);
  const together = company.join(rare.length > 0 ? " OR " : " AND ");
  const older = new Map<string, Key[]>();

  return found.map(({ expression, keys: recent }) => {
    const horizon = recent.length < share ? -1 : (recent.at(-1) ?? -1);
    const narrowed = rare.length > 0 ? `${expression} AND (${together})` : together;
    const earlier = horizon < 0 ? [] : older.getOrInsertComputed(narrowed, () => newest(narrowed));
    const counted = recent.filter((key) => inScope.has(passageOf(key)));
    const scale = passages.length / (passages.length - passages.findIndex((id) => id >= passageOf(horizon)));
    return {
      keys: counted.concat(earlier.filter((key) => key < horizon && inScope.has(passageOf(key)))).reverse(),
      messages: counted.length * scale,
      passages: countByPassage(counted).size * scale,
    };
  });
}
