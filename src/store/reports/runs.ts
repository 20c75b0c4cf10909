// Runs as an operator looks for them, across users.
import { invalid, notFound } from "../../base/errors.ts";
import type { Db } from "../db.ts";
import { type CallRecord, RUN_COLUMNS, type RunRecord } from "../runs.ts";
import { OWNER } from "../users.ts";

export interface ListedRun extends RunRecord {
  purpose: string;
  session: string;
  user: string;
  transport: string | null;
  traceparent: string | null;
  /** How often another process took it over. */
  resumed: number;
}

const LISTED = `SELECT ${RUN_COLUMNS}, purpose, coalesce(name, title, '') AS session, transport, traceparent, epoch AS resumed,
    coalesce((SELECT transport || ':' || external_id FROM identities WHERE user_id = sessions.user_id ORDER BY created_at LIMIT 1), '') AS user
  FROM runs JOIN (SELECT id, user_id, parent_id, name, title FROM sessions) AS sessions ON sessions.id = session_id`;

export interface RunFilter {
  userId: number | null;
  /** A chat, with its tasks. */
  sessionId: string | null;
  status: string | null;
  limit: number;
}

/** Newest first. */
export function listRuns(db: Db, { userId, sessionId, status, limit }: RunFilter): ListedRun[] {
  return db.all(
    `${LISTED} WHERE (?1 IS NULL OR user_id = ?1) AND (?2 IS NULL OR ?2 IN (session_id, parent_id)) AND (?3 IS NULL OR status = ?3)
     ORDER BY runs.rowid DESC LIMIT ?4`,
    userId,
    sessionId,
    status,
    limit,
  );
}

/** By its id, or the end of it. */
export function findRun(db: Db, id: string): ListedRun {
  const [run, another] = db.all<ListedRun>(`${LISTED} WHERE substr(run_id, -length(?1)) = lower(?1) LIMIT 2`, id);
  if (!run) throw notFound(`there is no run ${id}; \`athena runs\` lists them`);
  if (another) throw invalid(`more than one run's id ends in ${id}; give more of it`);
  return run;
}

/** The id of the session with this id or name. Where users share a name, it means the owner's. */
export function findSession(db: Db, idOrName: string, userId: number | null): string {
  const [first, second] = db.all<{ id: string; userId: number }>(
    `SELECT id, user_id AS userId FROM sessions WHERE ?1 IN (id, name) AND (?2 IS NULL OR user_id = ?2) ORDER BY user_id LIMIT 2`,
    idOrName.trim().normalize(),
    userId,
  );
  if (!first) throw notFound(`there is no session named "${idOrName}"`);
  if (second && first.userId !== OWNER.id) throw invalid(`several users have a session "${idOrName}"; add --user`);
  return first.id;
}

/** An imported run has none. */
export function timedCalls(db: Db, runId: string): CallRecord[] {
  const sql = "SELECT value FROM runs, json_each(calls_json) WHERE run_id = ? AND value ->> 'ms' IS NOT NULL";
  return db.all<{ value: string }>(sql, runId).map(({ value }) => JSON.parse(value));
}
