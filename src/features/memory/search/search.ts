import { notFound } from "../../../base/errors.ts";
import { head } from "../../../base/text.ts";
import type { Db } from "../../../store/db.ts";
import type { User } from "../../../store/users.ts";
import { type Key, passageOf, rowidOf, rowidRange } from "./keys.ts";
import type { Period } from "./period.ts";
import { readPostings, scopeOf } from "./postings.ts";
import { parseQuery } from "./query.ts";
import { rank, wordingFactor } from "./rank.ts";
import { CONTEXT, IS_SAID, type Said, textOf } from "./said.ts";

/** How many of the best candidates have their wording looked at, and how many are read to find them. */
const SHORTLIST = 100;
const MAX_READ = 1000;
const JUDGED_BYTES = 2048;

export interface Found extends Said {
  sessionId: string;
  sessionName: string;
  /** It may hold someone else's text. */
  untrusted: 0 | 1;
}

/** What the user typed is theirs. The model's words can carry a page's, from the moment that the session read one. */
const FOUND = `SELECT id, seq, run_id AS runId, role, content, ${CONTEXT} AS context,
    created_at AS createdAt, session_id AS sessionId, session_name AS sessionName,
    tainted AND (role = 'assistant' OR ${CONTEXT} IS NOT NULL) AND seq > coalesce(
      (SELECT last_seq FROM passages WHERE session_id = message.session_id AND NOT tainted ORDER BY id DESC LIMIT 1), -1
    ) AS untrusted
  FROM owned_messages AS message WHERE user_id = ? AND kind = 'chat' AND ${IS_SAID}`;

export interface Search {
  query: string;
  limit: number;
  period: Period;
  /** Its rows are left out, since the model has them in front of it. */
  exceptRun?: string;
}

function messageAt(db: Db, user: User, key: Key): Found | undefined {
  return db.get(
    `${FOUND} AND session_id = (SELECT session_id FROM passages WHERE id = ?)
     AND seq = (SELECT seq FROM search_index WHERE rowid = ?)`,
    user.id,
    passageOf(key),
    rowidOf(user.id, key),
  );
}

function isWanted({ runId, createdAt }: Found, { from, until }: Period, exceptRun: string | undefined): boolean {
  return runId !== exceptRun && createdAt >= from && createdAt < until;
}

/** The user's best-matching messages among those indexed. Each holds at least one of the query's words. */
export function search(db: Db, user: User, { query: typed, limit, period, exceptRun }: Search): Found[] {
  const query = parseQuery(typed);
  const scope = scopeOf(db, user.id, period);
  const shortlist: Array<{ message: Found; score: number }> = [];
  const seen = new Set<number>();
  for (const { key, score } of rank(scope, readPostings(db, scope, query.terms), MAX_READ)) {
    const message = messageAt(db, user, key);
    // A long message has a key for each of its parts.
    if (!message || seen.has(message.id) || !isWanted(message, period, exceptRun)) continue;
    seen.add(message.id);
    shortlist.push({ message, score: score * wordingFactor(query, head(textOf(message), JUDGED_BYTES)) });
    if (shortlist.length === SHORTLIST) break;
  }
  return shortlist
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ message }) => message);
}

const NOT_BLANK = "(role = 'user' OR content <> '')";

/** A message with up to `reach` others on each side, in order. */
export function around(db: Db, user: User, id: number, reach: number): Found[] {
  const centre = db.get<Found>(`${FOUND} AND id = ?`, user.id, id);
  if (!centre) throw notFound(`there is no message ${id}; take the number from a search`);
  const side = (condition: string): Found[] =>
    db.all(
      `${FOUND} AND session_id = ? AND ${NOT_BLANK} AND ${condition} LIMIT ?`,
      user.id,
      centre.sessionId,
      centre.seq,
      reach,
    );
  return [...side("seq < ? ORDER BY seq DESC").reverse(), centre, ...side("seq > ? ORDER BY seq")];
}

/** An even sample of what the user said in a period, for "what did we talk about on Monday". */
export function overview(db: Db, user: User, { limit, period, exceptRun }: Omit<Search, "query">): Found[] {
  const { passages } = scopeOf(db, user.id, period);
  const saidIn = (passage: number): Found[] =>
    db
      .all<Found>(
        `${FOUND} AND role = 'user' AND session_id = (SELECT session_id FROM passages WHERE id = ?)
         AND seq IN (SELECT seq FROM search_index WHERE rowid BETWEEN ? AND ?)`,
        user.id,
        passage,
        ...rowidRange(user.id, passage, passage),
      )
      .filter((message) => isWanted(message, period, exceptRun));
  // Of each stretch, the first passage in which the user speaks: many hold only a reminder.
  const stretches = Map.groupBy(passages, (_, index) => Math.floor((index * limit) / passages.length));
  const sampled = [...stretches.values()].flatMap(
    (stretch) =>
      stretch
        .values()
        .map(saidIn)
        .find((said) => said.length > 0) ?? [],
  );
  const within = [...new Map(sampled.map((message) => [message.id, message])).values()];
  return within.filter((_, index) => index % Math.ceil(within.length / limit) === 0);
}
